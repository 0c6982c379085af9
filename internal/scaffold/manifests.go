package scaffold

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// file is a YAML file that holds nothing but Kubernetes objects.
type file struct {
	path    string
	objects []manifest.Object
}

// manifests are a project's files, the likeliest source first.
type manifests []file

func (m manifests) objects() (all []manifest.Object) {
	for _, f := range m {
		all = append(all, f.objects...)
	}
	return all
}

// readManifests passes over what is not a manifest, such as a Helm template.
func readManifests(root string, paths []string) manifests {
	var all manifests
	for _, name := range latest(paths) {
		documents, err := yamlfile.Read(filepath.Join(root, name))
		if objects := objectsIn(documents); err == nil && len(objects) > 0 {
			all = append(all, file{name, objects})
		}
	}
	slices.SortStableFunc(all, func(a, b file) int { return rank(a.path) - rank(b.path) })
	return all
}

var versionInName = regexp.MustCompile(`\d+\.\d+\.\d+(-(alpha|beta|rc)[.\d]*\d)?`)

// latest keeps one of the paths that differ only in a version. A project may hold each release that it ever made.
func latest(paths []string) []string {
	released := func(name string) *version.Version {
		parsed, _ := version.ParseSemantic(versionInName.FindString(name))
		return cmp.Or(parsed, version.MajorMinor(0, 0))
	}
	series := map[string]string{}
	for _, name := range paths {
		key := versionInName.ReplaceAllString(name, "*")
		if kept, found := series[key]; !found || released(kept).LessThan(released(name)) {
			series[key] = name
		}
	}
	return slices.Sorted(maps.Values(series))
}

// objectsIn gives none unless every document is one.
func objectsIn(documents []*yamlfile.Node) (all []manifest.Object) {
	for _, document := range documents {
		objects, err := manifest.Decode(document)
		if err != nil {
			return nil
		}
		all = append(all, objects...)
	}
	return all
}

var yamlBlock = regexp.MustCompile("(?ms)^```ya?ml\\b[^\n]*\n(.*?)^```")

// documented gives the objects that the project's Markdown shows, a file for each block.
func (p *project) documented() (blocks manifests) {
	for _, name := range p.find(isMarkdown) {
		for _, block := range yamlBlock.FindAllStringSubmatch(p.text(name), -1) {
			documents, err := yamlfile.Parse([]byte(block[1]), source.Position{File: name})
			if objects := objectsIn(documents); err == nil && len(objects) > 0 {
				blocks = append(blocks, file{name, objects})
			}
		}
	}
	return blocks
}

func isMarkdown(name string) bool { return path.Ext(name) == ".md" }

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
	case within("test", "tests", "testdata", "e2e", "hack", "tools", "docs", "third_party", "contrib", "playground", "example", "examples", "samples"):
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

// firstBy orders things by their drawbacks, of which the gravest comes first.
func firstBy[T any](things []T, drawbacks func(T) []int) {
	type judged struct {
		thing     T
		drawbacks []int
	}
	all := make([]judged, len(things))
	for at, thing := range things {
		all[at] = judged{thing, drawbacks(thing)}
	}
	slices.SortStableFunc(all, func(a, b judged) int { return slices.Compare(a.drawbacks, b.drawbacks) })
	for at := range all {
		things[at] = all[at].thing
	}
}

// unless is 1 for a thing that lacks a merit.
func unless(merit bool) int {
	if merit {
		return 0
	}
	return 1
}
