// Package manifest reads Kubernetes objects from files, directories, kustomize
// directories and Helm charts, and keeps the place where each was written.
package manifest

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Object is a Kubernetes object and the place where it was written.
type Object struct {
	*unstructured.Unstructured
	Position source.Position
}

// Read returns the objects at path, with any ${{ }} left as it is. A path that
// holds none is an error. A chart is rendered with its own values.
func Read(path string) ([]Object, error) {
	if IsChart(path) {
		return Chart{Path: path}.Render()
	}
	documents, err := Documents(path)
	errs := []error{err}
	var objects []Object
	for _, document := range documents {
		found, err := Decode(document)
		objects, errs = append(objects, found...), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, source.Position{File: path}.Errorf("holds no objects")
	}
	return objects, nil
}

// Documents returns the YAML documents of a file, of what a kustomize directory
// builds, or of the files in any other directory, in the order of their names.
// Like kubectl, it does not enter subdirectories.
func Documents(path string) ([]*yamlfile.Node, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, yamlfile.FileError(path, err)
	case isKustomization(path):
		return kustomize(path)
	case !info.IsDir():
		return yamlfile.Read(path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, yamlfile.FileError(path, err)
	}
	for _, entry := range entries {
		if isKustomization(entry.Name()) {
			return kustomize(filepath.Join(path, entry.Name()))
		}
	}
	var documents []*yamlfile.Node
	var errs []error
	for _, entry := range entries {
		file := filepath.Join(path, entry.Name())
		if info, err := os.Stat(file); !yamlfile.HasExtension(file) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		found, err := yamlfile.Read(file)
		documents, errs = append(documents, found...), append(errs, err)
	}
	return documents, errors.Join(errs...)
}

// kindSyntax lets a ${{ }} pass that has yet to be expanded.
var kindSyntax = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$|\$\{\{`)

// Decode returns the object that n is, or the objects that it lists.
func Decode(n *yamlfile.Node) ([]Object, error) {
	kind := n.GetText("kind")
	if items := n.Get("items"); items != nil && strings.HasSuffix(kind, "List") && n.Get("metadata").Get("name") == nil {
		if items.IsNull() {
			return nil, nil
		}
		if items.Kind != yamlfile.List {
			return nil, items.Position.Errorf("the items of a %s must be a list, not %s", kind, items.Describe())
		}
		return decodeEach(items.Items, n)
	}
	switch {
	case n.Kind == yamlfile.List:
		return decodeEach(n.Items, nil)
	case n.Kind != yamlfile.Map:
		return nil, n.Position.Errorf("want a Kubernetes object, got %s", n.Describe())
	case n.GetText("apiVersion") == "":
		return nil, n.Position.Errorf("the object has no apiVersion")
	case kind == "":
		return nil, n.Position.Errorf("the object has no kind")
	case !kindSyntax.MatchString(kind):
		return nil, n.Get("kind").Position.Errorf("%q is not a kind, which is a word of ASCII letters and digits, such as ConfigMap", kind)
	}
	content, err := Fields(n, kind)
	if err != nil {
		return nil, err
	}
	return []Object{{&unstructured.Unstructured{Object: content}, n.Position}}, nil
}

func decodeEach(items []*yamlfile.Node, list *yamlfile.Node) ([]Object, error) {
	var objects []Object
	var errs []error
	// The API server leaves the type out of the items of a PodList and its like.
	kind := strings.TrimSuffix(list.GetText("kind"), "List")
	for _, item := range items {
		if kind != "" && item.Kind == yamlfile.Map && item.Get("kind") == nil {
			item = item.With("kind", yamlfile.Text(kind, item.Position)).
				With("apiVersion", yamlfile.Text(list.GetText("apiVersion"), item.Position))
		}
		found, err := Decode(item)
		objects, errs = append(objects, found...), append(errs, err)
	}
	return objects, errors.Join(errs...)
}
