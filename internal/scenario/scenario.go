package scenario

import (
	"time"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Scenario is one validated scenario, merged with all that it extends, for one
// combination of its matrix. What may use ns or a name bound by `as` is Lazy.
type Scenario struct {
	// File is the path as the user gave it.
	File string
	// Name includes the matrix values: "failover[size=3]". One that is a Secret's is there by its number.
	Name        string
	Description string
	Tags        []string
	// Vars holds vars, the matrix's values and --set, as JSON values.
	Vars map[string]any

	CRDs, Webhooks []Path
	// Install is all that the project deploys. Installed gives its objects.
	Install []Path
	Before  []Lazy[Manifests]
	// KnownCRDs are API groups, as they were written. AddOns says what follows from them.
	KnownCRDs []string
	// Controllers are sorted by name.
	Controllers   []NamedController
	Pods          []Lazy[PodRule]
	Always, Never []Lazy[Condition]
	Steps         []Step
	// Versions are the other releases of the controllers, and StartAt names the one at which a run begins; empty for Current.
	Versions []Version
	StartAt  string

	// Images are in the order written. One that replaces a Setup's takes its place.
	Images []Image
	// Network is "loopback", "namespaces" or "auto"; empty if it was not written.
	Network         string
	NetworkPosition source.Position
	// Egress holds each address once.
	Egress  []Egress
	Volumes Volumes

	Timeout time.Duration
	// Isolated is true for `isolation: cluster`, and if a reference names another namespace.
	Isolated bool
	// Namespace, if set, is the name that the run's namespace must have.
	Namespace string
	// Masks are the fields that exploration leaves out of its comparisons, as "Kind:field.path".
	Masks []string

	// Flags are those besides File with which a Chainsaw or KUTTL test is loaded again.
	Flags []string
	// Refused says why such a test cannot run. It then has nothing but its name.
	Refused error

	// title is the part of Name that the key `name` gave, if any, and matrix the values with which it ends.
	title     string
	matrix    []matrixValue
	secrecy   *secrecy
	withheld  []*withheld
	installed []manifest.Object

	assumptions assumptions
}

// Path is a file or directory that a scenario names.
type Path struct {
	// Path has been resolved against the file that wrote it.
	Path     string
	Position source.Position
	// Chart is set if a chart is there, and says how it is rendered.
	Chart *manifest.Chart
}

// Image says where the images that have a name come from.
type Image struct {
	Position source.Position
	// Name is a glob in which * also matches "/".
	Name string
	// One of Image, Archive, Layout, Root and Host is set. Paths are absolute,
	// and an item of Host is a bare name or a path.
	Image, Archive, Layout, Root string
	Host                         []string
	// Entrypoint goes with Root and Host only.
	Entrypoint []string
}

// Egress is a TCP address outside the run's network that the run may reach.
type Egress struct {
	Position source.Position
	// Host is a DNS name in lower case, "localhost" or an IPv4 address.
	Host string
	Port int
}

// NamedController is an entry of `controllers`. Its Spec is resolved once per
// replica, with certDir and port() in scope.
type NamedController struct {
	Name string
	Spec Lazy[Controller]
}

// Controller says how to run a controller under test. Defaults are filled in.
type Controller struct {
	// One of Command, Go, Func and Image is set, or else Deployment or Workload names the image.
	// Command[0] is a bare name or an absolute path; Go is an absolute path, or else
	// an import path to build in Dir.
	Command []string
	Go      *Path
	Func    string
	Image   string
	// Dir is the absolute working directory; empty in a container.
	Dir string

	Subcommand []string
	Args       []string
	Env        map[string]string
	Replicas   int
	RBAC       []Path
	Metrics    string
	Webhook    *Webhook
	InCluster  bool
	Deployment *Path
	Workload   *Workload
	Resync     time.Duration
	Autostart  bool
	Restart    bool
	MayExit    bool
}

// InContainer reports whether c runs from an image: its own, or its Deployment's.
func (c Controller) InContainer() bool {
	return c.Image != "" || (c.Deployment != nil || c.Workload != nil) && len(c.Command) == 0 && c.Go == nil && c.Func == ""
}

// Webhook says where a controller serves its webhooks.
type Webhook struct {
	Port              int
	CertName, KeyName string
}

// PodRule chooses containers and says what runs in their place.
type PodRule struct {
	Position source.Position
	// Image, Container and Pod are globs in which * also matches "/"; empty matches all.
	Image, Container, Pod string
	// Labels is a label selector; empty matches all.
	Labels string
	Owner  string
	// Runtime is "stub", "process", "mysql" or "container".
	Runtime string

	ReadyAfter, StopAfter time.Duration
	NeverReady            bool
	PullFails, OOMKilled  bool
	ExitCode              *int
	Exec                  []StubExec
	HTTP                  []StubHTTP

	// Command[0] is a bare name or an absolute path.
	Command []string
	// Dir is the absolute working directory of a process.
	Dir string
}

// StubExec is a stub's scripted answer to an exec.
type StubExec struct {
	// Matches is a regular expression over the command's words, joined by spaces.
	Matches  string
	Stdout   string
	ExitCode int
}

// StubHTTP is a stub's scripted answer to an HTTP request.
type StubHTTP struct {
	Port      int
	Path      string
	Status    int
	Body      string
	TLSSecret string
}
