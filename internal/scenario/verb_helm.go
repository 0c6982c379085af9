package scenario

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// What a `helm` step can do, as Helm's own commands.
const (
	HelmInstall   = "install"
	HelmUpgrade   = "upgrade"
	HelmUninstall = "uninstall"
)

// Helm is `helm`.
type Helm struct {
	Command string
	// Chart has no Path for HelmUninstall, and no Namespace if that is the run's.
	Chart    manifest.Chart
	Wait     bool
	Rejected *regexp.Regexp
	Within   time.Duration

	// kinds and mayLeaveNamespace are what the chart was seen to render at load.
	kinds             []string
	mayLeaveNamespace bool
}

func (a *Helm) keys(verb string) []key {
	return []key{
		oneOf(HelmInstall, HelmUpgrade, HelmUninstall).key(verb, &a.Command, "Has [Helm](installing.md#the-helm-step) install, upgrade or uninstall a release, and run its hooks."),
		chartPath.key("chart", &a.Chart.Path, "A chart's directory, or a packaged chart. `install` and `upgrade` need it."),
		releaseKey(&a.Chart.Release),
		namespaceName.key("namespace", &a.Chart.Namespace, "The release's namespace, which is created. The default is the run's."),
		valuesKey(&a.Chart.Values),
		setKey(&a.Chart.Set),
		boolean.key("wait", &a.Wait, "Also waits until Helm finds the release's objects ready, or gone."),
		rejection.key("rejected", &a.Rejected, "Helm must fail, with a message that matches."),
		withinKey(&a.Within),
	}
}

func (a *Helm) validate(r *reader, n *yamlfile.Node) {
	a.Chart.Tools, a.Chart.APIVersions = r.charts.tools, r.charts.apiVersions
	switch {
	case a.Command == HelmUninstall && n.Get("release") == nil:
		r.report(n.Position.Errorf(`helm uninstall needs "release"`))
	case a.Command == HelmUninstall:
		for _, name := range present(n, []string{"chart", "values", "set"}) {
			r.report(keyOf(n, name).Position.Errorf("%q does not go with helm uninstall, which removes the release as it was installed", name))
		}
	case n.Get("chart") == nil && a.Command != "":
		r.report(n.Position.Errorf(`helm %s needs "chart"`, a.Command))
	case r.outline != nil:
		a.preview(r, n)
	}
}

// preview renders the chart, to find its mistakes and whether other runs would feel it.
func (a *Helm) preview(r *reader, n *yamlfile.Node) {
	if a.Chart.Path == "" || r.hasPending(n) {
		a.mayLeaveNamespace = true
		return
	}
	objects, err := a.Chart.RenderAll()
	if err != nil && a.Rejected == nil {
		r.reportChart(err, n.Get("chart"))
	}
	r.noteSecrets(objects)
	r.learnKinds(objects)
	// The charts of later steps find its kinds in the cluster.
	r.charts.apiVersions = slices.Concat(r.charts.apiVersions, manifest.APIVersions(objects))
	home := a.Chart.ReleaseNamespace()
	a.kinds = Manifests(objects).Kinds()
	a.mayLeaveNamespace = slices.ContainsFunc(objects, func(o manifest.Object) bool { return cmp.Or(o.GetNamespace(), home) != home })
}

func (a *Helm) String() string {
	if a.Chart.Path == "" && a.Chart.Release == "" {
		return "helm " + a.Command
	}
	return "helm " + a.Command + " " + a.Chart.ReleaseName()
}

// Traits implements Action.
func (a *Helm) Traits() Traits {
	traits := Traits{Effect: Drives, Timing: Immediate, Kinds: a.kinds, NeedsOwnPlane: a.mayLeaveNamespace || a.Chart.Namespace != ""}
	if a.Wait {
		traits.Timing = Waits
	}
	return traits
}
