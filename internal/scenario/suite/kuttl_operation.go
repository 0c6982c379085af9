package suite

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/shlex"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// KUTTL is one of the things that a step of a KUTTL test does.
type KUTTL struct {
	Outline `json:"-"`
	// One of these is set. Apply is a file or a folder, and Cleanup deletes what the test has created.
	Delete  []ObjectReference `json:"delete"`
	Command *Command          `json:"command"`
	Apply   string            `json:"apply"`
	Assert  *Assertions       `json:"assert"`
	Cleanup *struct{}         `json:"cleanup"`
	// OfSuite marks what a TestSuite does before the test: in the namespace "default", and for good.
	OfSuite bool `json:"ofSuite"`

	node *yamlfile.Node
}

// ObjectReference chooses what a step deletes.
type ObjectReference struct {
	corev1.ObjectReference
	Labels map[string]string `json:"labels"`
}

// Command is a command line or a script.
type Command struct {
	Command       string `json:"command"`
	Script        string `json:"script"`
	Namespaced    bool   `json:"namespaced"`
	IgnoreFailure bool   `json:"ignoreFailure"`
	Background    bool   `json:"background"`
	Timeout       int    `json:"timeout"`
	SkipLogOutput bool   `json:"skipLogOutput"`
}

func (c Command) String() string { return c.Command + c.Script }

// Words gives the program and its arguments. Only a script has a shell.
func (c Command) Words(variables map[string]string) ([]string, error) {
	if c.Script != "" {
		return []string{"sh", "-c", c.Script}, nil
	}
	words, err := shlex.Split(Expand(c.Command, variables))
	switch {
	case err != nil:
		return nil, err
	case len(words) == 0:
		return nil, errors.New("nothing is left of the command once its variables are expanded")
	case c.Namespaced && !slices.ContainsFunc(words, namespaceFlag.MatchString):
		words = append(words, "--namespace", variables["NAMESPACE"])
	}
	return words, nil
}

var namespaceFlag = regexp.MustCompile(`^(-n|--namespace($|=))`)

// Assertions must all hold at once.
type Assertions struct {
	// Files and Errors name the patterns that some object must match, and that none may.
	Files  []string `json:"files"`
	Errors []string `json:"errors"`
	Checks
}

// Checks are the keys of a TestAssert.
type Checks struct {
	Commands     []Command     `json:"commands"`
	Collectors   []Collector   `json:"collectors"`
	ResourceRefs []ResourceRef `json:"resourceRefs"`
	AssertAny    []Expression  `json:"assertAny"`
	AssertAll    []Expression  `json:"assertAll"`
}

// Collector says what to put in the log when assertions fail.
type Collector struct {
	Type      string `json:"type"`
	Pod       string `json:"pod"`
	Namespace string `json:"namespace"`
	Container string `json:"container"`
	Selector  string `json:"selector"`
	Tail      int    `json:"tail"`
	Command   string `json:"command"`
}

// CommandLine is what it runs.
func (c Collector) CommandLine() string {
	namespace := " -n " + cmp.Or(c.Namespace, "$NAMESPACE")
	switch {
	case c.Command != "":
		return c.Command
	case strings.EqualFold(c.Type, "events"):
		return "kubectl get events " + c.Pod + namespace
	}
	line := "kubectl logs --prefix " + c.Pod + namespace
	if c.Selector != "" {
		line += " -l " + c.Selector
	}
	if c.Tail != 0 {
		line += fmt.Sprintf(" --tail=%d", c.Tail)
	}
	if c.Container == "" {
		return line + " --all-containers"
	}
	return line + " -c " + c.Container
}

// kuttlTimeout is KUTTL's default.
const kuttlTimeout = 30 * time.Second

// ReadKUTTL reads an operation. It opens no file.
func ReadKUTTL(n *yamlfile.Node) (*KUTTL, error) {
	op := &KUTTL{node: n}
	// An unknown key further in has been noted, and means nothing to KUTTL.
	if _, err := decodeKnown(n, op); err != nil {
		return nil, err
	}
	op.Outline = Outline{Position: n.Position, Timeout: kuttlTimeout}
	var err error
	switch {
	case len(n.Without("ofSuite").Fields) != 1:
	case len(op.Delete) > 0:
		op.Like, op.Summary = LikeDelete, "delete "+strings.TrimSuffix(strings.ToLower(op.Delete[0].Kind)+"/"+op.Delete[0].Name, "/")
	case op.Command != nil:
		op.Like, op.Summary, err = LikeRun, "run "+op.Command.String(), op.Command.check(n.Get("command").Position)
		op.Commands = [][]string{{"sh", "-c", op.Command.String()}}
	case op.Apply != "":
		op.Like, op.Summary = LikeApply, "apply "+op.Apply
	case op.Assert != nil:
		a := op.Assert
		op.Like, op.Summary = LikeExpect, strings.TrimSpace("assert "+strings.Join(slices.Concat(a.Files, a.Errors), ", "))
		if op.Repeatable = len(a.Commands) == 0; op.Repeatable && len(a.Files) == 0 && len(a.ResourceRefs) == 0 {
			op.Like = LikeAbsent
		}
		for _, command := range a.Commands {
			op.Commands = append(op.Commands, []string{"sh", "-c", command.String()})
		}
		err = a.compile(n.Get("assert"))
	case op.Cleanup != nil:
		op.Like, op.Summary, op.Unawaited = LikeDelete, "cleanup", true
	}
	if op.Like == "" {
		return nil, n.Position.Errorf("want one of delete, command, apply, assert and cleanup")
	}
	return op, err
}

func (c Command) check(at source.Position) error {
	switch {
	case (strings.TrimSpace(c.Command) == "") == (c.Script == ""):
		return at.Errorf("a command needs either command or script")
	case c.Script != "" && c.Namespaced:
		return at.Errorf("namespaced does not go with script; use $NAMESPACE")
	}
	return nil
}

// Documents reads afresh what it writes or looks for, and what must not be there.
func (op *KUTTL) Documents(dir string) (wanted, unwanted []Document, err error) {
	read := func(n *yamlfile.Node) ([]Document, error) {
		documents, err := kuttlDocuments(dir, n)
		return slices.DeleteFunc(documents, func(d Document) bool { return isKUTTL(d.Node) }), err
	}
	switch {
	case op.Apply != "":
		wanted, err = read(op.node.Get("apply"))
	case op.Assert != nil:
		var other error
		wanted, err = collect(itemsOf(op.node.Get("assert").Get("files")), read)
		unwanted, other = collect(itemsOf(op.node.Get("assert").Get("errors")), read)
		err = errors.Join(err, other)
	default:
		wanted, err = collect(itemsOf(op.node.Get("delete")), referenced)
	}
	return wanted, unwanted, err
}

// kuttlDocuments reads the file, or the folder of *.yaml files, that n names.
func kuttlDocuments(dir string, n *yamlfile.Node) ([]Document, error) {
	path, err := resolve(dir, n.Text, n.Position)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil {
		return nil, n.Position.Errorf("%s %w", path, ErrNoFile)
	} else if !info.IsDir() {
		return readDocuments(path, true)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, n.Position.Errorf("%w", err)
	}
	return collect(entries, func(entry os.DirEntry) ([]Document, error) {
		if entry.IsDir() || filepath.Ext(entry.Name()) != ".yaml" {
			return nil, nil
		}
		return readDocuments(filepath.Join(path, entry.Name()), true)
	})
}

// Preview reads its files.
func (op *KUTTL) Preview(dir string) (Preview, error) {
	wanted, unwanted, err := op.Documents(dir)
	preview := previewOf(slices.Concat(wanted, unwanted))
	preview.ReachesOut = preview.ReachesOut || op.OfSuite && op.Apply != "" ||
		op.Assert != nil && slices.ContainsFunc(op.Assert.ResourceRefs, func(ref ResourceRef) bool { return ref.Namespace != "" })
	return preview, err
}
