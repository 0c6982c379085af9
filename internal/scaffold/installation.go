package scaffold

import (
	"path"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// installation is one way to deploy the project: a chart, or else paths.
type installation struct {
	Chart *chart
	Paths []string

	rendered manifests
}

func (i installation) names() []string {
	if i.Chart != nil {
		return []string{i.Chart.Path}
	}
	return i.Paths
}

// installations lists what might deploy the operator, the likeliest first. None is rendered yet.
func (p *project) installations() []installation {
	var found, overlays []installation
	for _, dir := range p.dirsWith(manifest.Kustomizes) {
		// The other directories of kubebuilder's layout are parts of config/default, or variations on it.
		switch whole := dir == "." || path.Base(dir) == "default"; {
		case p.fetches(dir):
		case whole:
			found = append(found, installation{Paths: []string{dir}})
		case !strings.HasPrefix(dir, "config/") || !slices.Contains(p.files, "config/default/kustomization.yaml"):
			overlays = append(overlays, installation{Paths: []string{dir}})
		}
	}
	firstBy(overlays, func(i installation) []int { return []int{rank(i.Paths[0] + "/")} })
	return slices.Concat(found, p.charts(), overlays, p.plainManifests())
}

// dirsWith lists the directories that hold a wanted file, those nearest to the root first.
func (p *project) dirsWith(wanted func(file string) bool) (dirs []string) {
	for _, name := range p.files {
		if rank(name) < auxiliary && wanted(p.locate(name)) {
			dirs = append(dirs, path.Dir(name))
		}
	}
	firstBy(dirs, func(dir string) []int { return []int{strings.Count(dir, "/")} })
	return dirs
}

// fetches reports a kustomization of others' repositories, which is seldom the project's own and would have to be downloaded.
func (p *project) fetches(dir string) bool {
	kustomization := p.document(path.Join(dir, "kustomization.yaml"))
	return slices.ContainsFunc(slices.Concat(itemsOf(kustomization, "resources"), itemsOf(kustomization, "bases")), func(n *yamlfile.Node) bool {
		return strings.Contains(n.Text, "://") || strings.HasPrefix(n.Text, "github.com/") || strings.HasPrefix(n.Text, "git@")
	})
}

// plainManifests finds a directory of parts, or a release's single file.
func (p *project) plainManifests() (found []installation) {
	files := slices.DeleteFunc(slices.Clone(p.manifests), func(f file) bool { return rank(f.path) == auxiliary })
	for _, f := range files {
		switch workloads := workloadsOf(manifests{f}, nil); {
		case len(workloads) == 0:
		case workloads[0].bound:
			found = append(found, installation{Paths: []string{f.path}})
		default:
			found = append(found, installation{Paths: p.gather(p.beside(f))})
		}
	}
	return found
}

// beside lists the files of a workload's directory that are installed with it: not samples, other workloads, or variants of a file.
func (p *project) beside(workload file) []string {
	siblings := slices.DeleteFunc(slices.Clone(p.manifests), func(f file) bool { return path.Dir(f.path) != path.Dir(workload.path) })
	firstBy(siblings, func(f file) []int { return []int{len(f.path)} })
	paths, taken := []string{workload.path}, slices.Clone(workload.objects)
	for _, f := range siblings {
		if !slices.ContainsFunc(f.objects, func(o manifest.Object) bool {
			kind := o.GetKind()
			return !builtIn(kind) && kind != "CustomResourceDefinition" || o.GetName() == "" || slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "Job", "Pod"}, kind) ||
				slices.ContainsFunc(taken, func(t manifest.Object) bool { return t.GetKind() == kind && t.GetName() == o.GetName() })
		}) {
			paths, taken = append(paths, f.path), append(taken, f.objects...)
		}
	}
	slices.Sort(paths)
	return paths
}

// render fills in the objects.
func (p *project) render(i *installation) error {
	if i.Chart != nil {
		objects, err := p.renderChart(i.Chart)
		i.rendered = manifests{{i.Chart.Path, objects}}
		return err
	}
	for _, name := range i.Paths {
		objects, err := manifest.Read(p.locate(name))
		if err != nil {
			return err
		}
		i.rendered = append(i.rendered, file{name, objects})
	}
	return nil
}
