package suite

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// kuttlHeader is what each of KUTTL's own objects begins with.
type kuttlHeader struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Metadata   map[string]any `json:"metadata"`
}

func isKUTTL(n *yamlfile.Node) bool {
	group, _, _ := strings.Cut(n.GetText("apiVersion"), "/")
	return (group == "kuttl.dev" || group == "kudo.dev") && slices.Contains([]string{"TestSuite", "TestStep", "TestAssert", "TestFile"}, n.GetText("kind"))
}

// kuttlSuite is a TestSuite.
type kuttlSuite struct {
	kuttlHeader
	CRDDir           string    `json:"crdDir"`
	ManifestDirs     []string  `json:"manifestDirs"`
	TestDirs         []string  `json:"testDirs"`
	Commands         []Command `json:"commands"`
	Namespace        string    `json:"namespace"`
	Timeout          int       `json:"timeout"`
	SkipDelete       bool      `json:"skipDelete"`
	IgnoreFiles      []string  `json:"ignoreFiles"`
	ControlPlaneArgs []string  `json:"controlPlaneArgs"`
	KINDConfig       string    `json:"kindConfig"`
	kuttlMachinery

	// node is nil if there is no file.
	node *yamlfile.Node
	// root is where KUTTL would be started, to which the paths are relative.
	root  string
	notes []error
}

// kuttlMachinery says how KUTTL gets a cluster, schedules tests and reports, all of which Seatrial does in its own way.
type kuttlMachinery struct {
	StartControlPlane        bool     `json:"startControlPlane"`
	AttachControlPlaneOutput bool     `json:"attachControlPlaneOutput"`
	StartKIND                bool     `json:"startKIND"`
	KINDContext              string   `json:"kindContext"`
	KINDNodeCache            bool     `json:"kindNodeCache"`
	KINDContainers           []string `json:"kindContainers"`
	SkipClusterDelete        bool     `json:"skipClusterDelete"`
	Parallel                 int      `json:"parallel"`
	ArtifactsDir             string   `json:"artifactsDir"`
	ReportFormat             string   `json:"reportFormat"`
	ReportName               string   `json:"reportName"`
	ReportGranularity        string   `json:"reportGranularity"`
	Suppress                 []string `json:"suppress"`
}

// readKUTTLSuite gives KUTTL's defaults for nil.
func readKUTTLSuite(n *yamlfile.Node) (*kuttlSuite, error) {
	s := &kuttlSuite{node: n, root: ".", IgnoreFiles: []string{"README*"}}
	if n == nil {
		return s, nil
	}
	unknown, err := decodeKnown(n, s)
	if err != nil {
		return nil, err
	}
	if len(s.ControlPlaneArgs) > 0 {
		return nil, n.Get("controlPlaneArgs").Position.Errorf("controlPlaneArgs is not supported: the API server's flags are Seatrial's")
	}
	if s.notes = ignoredByKUTTL(unknown); s.KINDConfig != "" {
		s.notes = append(s.notes, n.Get("kindConfig").Position.Errorf("kindConfig has no effect: the tests run on Seatrial's own nodes"))
	}
	above := Ancestors(filepath.Dir(n.Position.File))
	s.root = above[max(0, slices.IndexFunc(above, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, cmp.Or(append(slices.Clone(s.TestDirs), s.CRDDir)...)))
		return err == nil
	}))]
	return s, nil
}

func (s *kuttlSuite) timeout() time.Duration { return cmp.Or(seconds(s.Timeout), kuttlTimeout) }

// testFolders lists those that are in testDirs.
func (s *kuttlSuite) testFolders() ([]string, error) {
	folders, err := collect(itemsOf(s.node.Get("testDirs")), func(n *yamlfile.Node) ([]string, error) {
		dir, err := resolve(s.root, n.Text, n.Position)
		if err != nil {
			return nil, err
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, n.Position.Errorf("testDirs: %w", err)
		}
		var folders []string
		for _, entry := range entries {
			if entry.IsDir() {
				folders = append(folders, filepath.Join(dir, entry.Name()))
			}
		}
		return folders, nil
	})
	if err == nil && len(folders) == 0 {
		err = s.node.Position.Errorf("testDirs holds no tests")
	}
	return folders, err
}

// lists reports whether c is a TestSuite that has a test in the folder.
func (c config) lists(dir string) bool {
	suite, err := readKUTTLSuite(c.Node)
	return err == nil && slices.ContainsFunc(suite.TestDirs, func(parent string) bool {
		parent, err := resolve(suite.root, parent, c.Position)
		return err == nil && yamlfile.Physical(parent) == filepath.Dir(yamlfile.Physical(dir))
	})
}
