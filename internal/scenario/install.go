package scenario

import (
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/known"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Workload names the object in `install` that a controller runs as.
type Workload struct {
	// Name is NAME or KIND/NAME, and answers to exactly one.
	Name     string
	Position source.Position
}

var workload = form[Workload]{noun: "name", schema: scalarSchema, read: func(r *reader, n *yamlfile.Node) Workload {
	return Workload{Name: someText.read(r, n), Position: n.Position}
}}

// Installed returns the objects of `install`, as they were at load. They must not be changed.
func (s *Scenario) Installed() []manifest.Object { return slices.Clone(s.installed) }

// installedPath adds to all the objects at a path. As with kubectl, the last of one name is the one that stays.
func installedPath(all *[]manifest.Object) form[Path] {
	f := manifestPath()
	f.read = func(r *reader, n *yamlfile.Node) Path {
		path, objects := r.manifestsAt(n)
		if path.Chart == nil {
			r.noteSecrets(objects)
		}
		for _, object := range objects {
			if object.GetName() == "" && object.GetGenerateName() == "" {
				r.report(object.Position.Errorf("the %s has no metadata.name", object.GetKind()))
			}
			*all = append(slices.DeleteFunc(*all, func(earlier manifest.Object) bool {
				return earlier.GetName() == object.GetName() && object.GetName() != "" && earlier.GetNamespace() == object.GetNamespace() &&
					earlier.GroupVersionKind().GroupKind() == object.GroupVersionKind().GroupKind()
			}), object)
		}
		return path
	}
	return f
}

// checkInstall reports what would keep an object of `install` from taking effect.
func (s *Scenario) checkInstall(r *reader) {
	if !r.closed() {
		return
	}
	// runBy holds the controller of each workload, by kind/name.
	runBy := map[string]string{}
	mistakes, servesAny := len(r.errs), false
	for _, c := range s.Controllers {
		spec := c.Spec.Preview()
		if spec.Workload == nil {
			servesAny = servesAny || spec.Webhook != nil || len(s.Controllers) == 1
		} else if found, ok := s.findWorkload(r, *spec.Workload); ok && runBy[found.Ref()] != "" {
			r.report(spec.Workload.Position.Errorf("workload: controller %s runs as %s already; for several copies, set `replicas`", runBy[found.Ref()], found.Ref()))
		} else if ok {
			runBy[found.Ref()] = c.Name
		}
	}
	if len(s.installed) == 0 {
		return
	}
	for _, hook := range manifest.Webhooks(s.installed) {
		if w := hook.Workload; w != nil && runBy[w.Ref()] == "" && !servesAny && len(r.errs) == mistakes {
			r.report(hook.In.Position.Errorf("%s calls %s, which no controller runs; add one with `workload: %s`", hook.In.Ref(), w.Ref(), w.GetName()))
		}
	}
	s.checkInstalledKinds(r)
}

func (s *Scenario) findWorkload(r *reader, named Workload) (found manifest.Object, ok bool) {
	var names, refs []string
	for _, object := range s.installed {
		if object.IsWorkload() {
			names = append(names, object.GetName())
		}
	}
	matches := manifest.Workloads(s.installed, named.Name)
	for _, object := range matches {
		refs = append(refs, object.Ref())
	}
	switch {
	case len(matches) == 1:
		return matches[0], true
	case len(matches) > 1:
		r.report(named.Position.Errorf("workload: %q may be %s; write which", named.Name, phrase.List(refs, "or")))
	case len(s.Install) == 0:
		r.report(named.Position.Errorf("workload: the scenario has no `install`, which names the manifests or the chart that hold %q", named.Name))
	case len(names) == 0:
		r.report(named.Position.Errorf("workload: `install` holds no Deployment, StatefulSet or DaemonSet"))
	default:
		r.report(named.Position.Errorf("workload: `install` holds no Deployment, StatefulSet or DaemonSet named %q%s", named.Name, suggest(named.Name, names)))
	}
	return found, false
}

// checkInstalledKinds reports each kind that nobody defines. Which of its own kinds Kubernetes serves is for a run to find.
func (s *Scenario) checkInstalledKinds(r *reader) {
	defined := slices.Concat(r.charts.apiVersions, manifest.APIVersions(s.installed))
	for _, path := range s.CRDs {
		if path.Chart != nil {
			objects, _ := path.Objects() // It has been read without a mistake.
			defined = append(defined, manifest.APIVersions(objects)...)
		}
	}
	for _, object := range s.installed {
		kind := object.GetAPIVersion() + "/" + object.GetKind()
		if s.definesGroup(object.GroupVersionKind().Group) || slices.Contains(defined, kind) {
			continue
		}
		defined = append(defined, kind)
		remedy := "its CustomResourceDefinition to `install` or `crds`"
		if group := object.GroupVersionKind().Group; slices.Contains(versionsOf(known.Kinds(group)), kind) {
			remedy = "`knownCRDs: [" + group + "]` to the scenario"
		}
		r.report(object.Position.Errorf("%s: nothing defines the kind %s in %s; add %s", object.Ref(), object.GetKind(), object.GetAPIVersion(), remedy))
	}
}

// definesGroup reports whether a run has an API group without the scenario's own CRDs.
func (s *Scenario) definesGroup(group string) bool {
	return scheme.Scheme.IsGroupRegistered(group) || slices.Contains(strings.Fields("apiextensions.k8s.io apiregistration.k8s.io"), group) ||
		s.Volumes.Snapshots && group == known.Snapshots
}
