package suite

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Document is an object that a test writes, or the pattern of one that it looks for.
type Document struct {
	unstructured.Unstructured
	Node *yamlfile.Node
}

// ErrNoFile says that a test names a file which is not there. One of its commands may yet write it.
var ErrNoFile = errors.New("does not exist")

// documentsOf gives the one that n is, or those that it lists.
func documentsOf(n *yamlfile.Node, needsKind bool) ([]Document, error) {
	content, isMap := value(n).(map[string]any)
	switch items := n.Get("items"); {
	case !isMap:
		return nil, n.Position.Errorf("want a Kubernetes object, got %s", n.Describe())
	case items != nil && items.Kind == yamlfile.List && strings.HasSuffix(n.GetText("kind"), "List"):
		return collect(items.Items, func(item *yamlfile.Node) ([]Document, error) { return documentsOf(item, needsKind) })
	case needsKind && (n.GetText("apiVersion") == "" || n.GetText("kind") == ""):
		return nil, n.Position.Errorf("the object needs both apiVersion and kind")
	}
	return []Document{{unstructured.Unstructured{Object: content}, n}}, nil
}

func readDocuments(path string, needsKind bool) ([]Document, error) {
	nodes, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return collect(nodes, func(n *yamlfile.Node) ([]Document, error) { return documentsOf(n, needsKind) })
}

// collect joins what each of the inputs gives, and their errors.
func collect[In, Out any](inputs []In, read func(In) ([]Out, error)) ([]Out, error) {
	var all []Out
	var errs []error
	for _, input := range inputs {
		found, err := read(input)
		all, errs = append(all, found...), append(errs, err)
	}
	return all, errors.Join(errs...)
}

// resolve finds a path that a test names at the given place.
func resolve(dir, path string, at source.Position) (string, error) {
	switch {
	case strings.Contains(path, "://"):
		return "", at.Errorf("%s: a URL is not supported, since a run reaches nothing outside its network; save the file beside the test", path)
	case filepath.IsAbs(path):
		return path, nil
	}
	return Shorten(filepath.Join(dir, path)), nil
}

// Shorten gives a path below the working directory from there, as messages show it.
func Shorten(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

// reachesOut reports whether a document may be about a namespace other than the test's, or is of a kind that only the run knows.
func (d Document) reachesOut() bool {
	namespace := strings.ReplaceAll(d.GetNamespace(), " ", "")
	return !slices.Contains([]string{"", "($namespace)"}, namespace) || isExpression(d.GetKind())
}

func isExpression(text string) bool {
	return strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")")
}

// String names the document as a scenario would: "widget/a".
func (d Document) String() string {
	if d.GetName() == "" {
		return strings.ToLower(d.GetKind())
	}
	return strings.ToLower(d.GetKind()) + "/" + d.GetName()
}
