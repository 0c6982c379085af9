package scenario

import (
	"time"

	"github.com/seatrial/seatrial/internal/source"
)

// Scenario is one validated scenario, merged with all that it extends, for one
// combination of its matrix. What may use ns or a name bound by `as` is Lazy.
type Scenario struct {
	// File is the path as the user gave it.
	File string
	// Name includes the matrix values: "failover[size=3]".
	Name        string
	Description string
	Tags        []string
	// Vars holds vars, the matrix's values and --set, as JSON values.
	Vars map[string]any

	CRDs, Webhooks []Path
	Before         []Lazy[Manifests]
	// Controllers are sorted by name.
	Controllers   []NamedController
	Pods          []Lazy[PodRule]
	Always, Never []Lazy[Invariant]
	Steps         []Step

	Timeout time.Duration
	// Isolated is true for `isolation: cluster`, and if a reference names another namespace.
	Isolated bool
	// Masks are the fields that exploration leaves out of its comparisons, as "Kind:field.path".
	Masks []string
}

// Path is a file or directory that a scenario names.
type Path struct {
	// Path has been resolved against the file that wrote it.
	Path     string
	Position source.Position
}

// NamedController is an entry of `controllers`. Its Spec is resolved once per
// replica, with certDir and port() in scope.
type NamedController struct {
	Name string
	Spec Lazy[Controller]
}

// Controller says how to run a controller under test. Defaults are filled in.
type Controller struct {
	// One of Command, Go and Func is set. Command[0] is a bare name or an
	// absolute path; Go is an absolute path, or else an import path to build in Dir.
	Command []string
	Go      *Path
	Func    string
	// Dir is the absolute working directory.
	Dir string

	Args       []string
	Env        map[string]string
	Replicas   int
	RBAC       []Path
	Metrics    string
	Webhook    *Webhook
	InCluster  bool
	Deployment *Path
	Resync     time.Duration
	Autostart  bool
	Restart    bool
	MayExit    bool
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
	// Runtime is "stub", "process" or "mysql".
	Runtime string

	ReadyAfter, StopAfter time.Duration
	NeverReady            bool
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
