package scaffold

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// file is a YAML file that holds nothing but Kubernetes objects.
type file struct {
	path    string
	objects []manifest.Object
}

// manifests are a project's files, the likeliest source first.
type manifests []file

// readManifests passes over what is not a manifest, such as a Helm template.
func readManifests(root string, paths []string) manifests {
	var all manifests
	for _, name := range paths {
		documents, err := yamlfile.Read(filepath.Join(root, name))
		f := file{path: name}
		for _, document := range documents {
			objects, invalid := manifest.Decode(document)
			f.objects, err = append(f.objects, objects...), cmp.Or(err, invalid)
		}
		if err == nil && len(f.objects) > 0 {
			all = append(all, f)
		}
	}
	slices.SortStableFunc(all, func(a, b file) int { return rank(a.path) - rank(b.path) })
	return all
}

// The ranks of a path. The same object is often in a project several times:
// where it is generated, in what is packaged from that, and in tests.
const (
	primary = iota
	plain
	packaged
	auxiliary
)

func rank(name string) int {
	dirs := strings.Split(path.Dir(name), "/")
	within := func(names ...string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return slices.Contains(names, dir) })
	}
	switch {
	case within("test", "tests", "testdata", "e2e", "hack", "tools", "docs", "third_party"):
		return auxiliary
	case within("bundle", "dist", "chart", "charts", "helm", "olm-catalog"):
		return packaged
	case dirs[0] == "config":
		return primary
	}
	return plain
}

// placed is an object and the file that holds it.
type placed[T any] struct {
	value *T
	path  string
}

// objectsOf returns the objects of some kinds that fit the type T and that whole
// accepts: a kustomize patch has the kind of an object, and only some of its fields.
func objectsOf[T any](files manifests, whole func(*T) bool, kinds ...string) []placed[T] {
	var found []placed[T]
	for _, f := range files {
		for _, object := range f.objects {
			value := new(T)
			if slices.Contains(kinds, object.GetKind()) && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, value) == nil && whole(value) {
				found = append(found, placed[T]{value, f.path})
			}
		}
	}
	return found
}

// likeliest keeps the objects whose files rank with the first.
func likeliest[T any](objects []placed[T]) []placed[T] {
	return slices.DeleteFunc(slices.Clone(objects), func(o placed[T]) bool { return rank(o.path) != rank(objects[0].path) })
}

func pathsOf[T any](objects []placed[T]) []string {
	var paths []string
	for _, o := range objects {
		paths = append(paths, o.path)
	}
	return slices.Compact(paths)
}
