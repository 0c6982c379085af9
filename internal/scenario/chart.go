package scenario

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/scenario/known"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// chartSettings are the same for all of a scenario's charts, so that one which is named twice is rendered once.
type chartSettings struct {
	tools       tools.Options
	apiVersions []string
}

var chartSchema = objectSchema(chartKeys(new(manifest.Chart)))

func chartKeys(c *manifest.Chart) []key {
	return []key{
		chartPath.key("chart", &c.Path, "A chart's directory, or a packaged chart.").needed(),
		releaseKey(&c.Release),
		namespaceName.key("namespace", &c.Namespace, "The release's namespace. The default is `RELEASE-system`."),
		valuesKey(&c.Values),
		setKey(&c.Set),
	}
}

func releaseKey(field *string) key {
	return releaseName.key("release", field, "The release's name. The default is the chart's.")
}

func valuesKey(field *[]string) key {
	return listOf("list of paths", existingFile).key("values", field, "Files of values. A later one wins.")
}

func setKey(field *map[string]any) key {
	return chartValues.key("set", field, "Values that win over the files. A key is as for Helm's `--set`: `webhook.enabled`, `env[0].name`.")
}

var (
	chartPath = form[string]{noun: "path", schema: pathSchema, paths: true, read: func(r *reader, n *yamlfile.Node) string {
		if strings.Contains(n.Text, "://") {
			r.failf(n, "a chart must be on this machine; fetch it with `helm pull`, and name the archive")
			return ""
		}
		path, ok := r.existing(n)
		if ok && !manifest.IsChart(path) {
			r.failf(n, "%s is not a chart: want a directory with a Chart.yaml, or a .tgz", path)
		}
		return path
	}}

	releaseName = textThat("name", func(r *reader, n *yamlfile.Node, name string) {
		const longest = 53
		if len(name) > longest || len(validation.IsDNS1123Subdomain(name)) > 0 {
			r.want(n, "a name of up to 53 lower-case letters, digits and '-'")
		}
	})

	namespaceName = textThat("name", func(r *reader, n *yamlfile.Node, name string) {
		if len(validation.IsDNS1123Label(name)) > 0 {
			r.want(n, "a name of up to 63 lower-case letters, digits and '-'")
		}
	})

	chartValues = form[map[string]any]{noun: "map", schema: &schema{Type: []string{"object"}}, read: func(r *reader, n *yamlfile.Node) map[string]any {
		if n.Kind != yamlfile.Map {
			r.want(n, "a map, such as {webhook.enabled: true}")
			return nil
		}
		values, _ := r.value(rewritten(r.expandAll(n), nil, asHelmReads)).(map[string]any)
		return values
	}}
)

// asHelmReads takes `on` for true, as a file of values does, and 1.10 for text, as --set does.
func asHelmReads(n *yamlfile.Node, _ []string, isKey bool) *yamlfile.Node {
	if value, ok := yamlfile.OldBool(n.Text); ok && n.Plain && !isKey {
		return &yamlfile.Node{Position: n.Position, Kind: yamlfile.Bool, Text: n.Text, Scalar: value}
	}
	if _, changed := n.Respelled(); changed {
		return yamlfile.Text(n.Text, n.Position)
	}
	return n
}

// pathOrChart also takes the bare path of a chart, which is then rendered with its own values.
func (r *reader) pathOrChart(n *yamlfile.Node) (path Path, ok bool) {
	chart := &manifest.Chart{APIVersions: r.charts.apiVersions, Tools: r.charts.tools}
	if n.Kind == yamlfile.Map {
		keys := chartKeys(chart)
		// What only a run can expand cannot be checked yet.
		ok = r.fill(withoutNulls(n, keys), "a chart", keys) && chart.Path != "" && !r.hasPending(n)
	} else if chart.Path, ok = r.existing(n); !ok || !manifest.IsChart(chart.Path) {
		return Path{Path: chart.Path, Position: n.Position}, ok
	}
	return Path{Path: chart.Path, Position: n.Position, Chart: chart}, ok
}

// hasPending reports whether anything in n has to wait for the run.
func (r *reader) hasPending(n *yamlfile.Node) (found bool) {
	eachScalar(r.quiet().expandAll(n), "", func(scalar *yamlfile.Node, _ string) { found = found || pending(scalar) })
	return found
}

// quiet returns a copy of r for a look ahead, whose mistakes are reported when r itself comes to them.
func (r *reader) quiet() *reader {
	return &reader{manifests: r.manifests, charts: r.charts, checkout: r.checkout, scope: r.scope, outline: r.outline}
}

// reportChart reports a mistake in a chart at its own file and line, and any other where n names the chart.
func (r *reader) reportChart(err error, n *yamlfile.Node) {
	if _, placed := errors.AsType[*source.Error](err); placed {
		r.report(err)
	} else if err != nil {
		r.failf(n, "%w", err)
	}
}

// noteSecrets keeps the values of the Secrets among the objects out of all output.
func (r *reader) noteSecrets(objects []manifest.Object) {
	for _, object := range objects {
		if !object.Is("Secret") {
			continue
		}
		if n, err := yamlfile.From(object.Object, object.Position); err == nil {
			r.outline.manifests = append(r.outline.manifests, n)
		}
	}
}

// apiVersionsIn gives what a scenario's charts find in .Capabilities beside Kubernetes' own kinds.
func (r *reader) apiVersionsIn(file *yamlfile.Node) []string {
	ahead := r.quiet()
	// A chart that finds cert-manager and uses it thereby brings it about.
	groups := []string{known.CertManager}
	for _, n := range asList(file.Get("knownCRDs")) {
		groups = append(groups, someText.of(ahead, n))
	}
	var versions []string
	for _, group := range groups {
		if !slices.Contains(groups, "!"+group) {
			versions = append(versions, versionsOf(known.Kinds(group))...)
		}
	}
	for _, n := range slices.Concat(asList(file.Get("install")), asList(file.Get("crds"))) {
		if path := filePath.of(ahead, n).Path; path != "" && !manifest.IsChart(path) {
			objects, _ := r.manifests.objects(path)
			versions = append(versions, manifest.APIVersions(objects)...)
		}
	}
	return versions
}

// versionsOf gives what manifest.APIVersions would for the kinds' CRDs.
func versionsOf(kinds []known.Kind) (served []string) {
	for _, kind := range kinds {
		for _, version := range kind.Versions {
			served = append(served, kind.Group+"/"+version, kind.Group+"/"+version+"/"+kind.Kind)
		}
	}
	return served
}

// path writes a path, or a chart with its settings.
func (e *encoder) path(p Path) *yamlfile.Node {
	file := func(path string) *yamlfile.Node { return literal(e.relative(path)) }
	if p.Chart == nil {
		return file(p.Path)
	}
	n := (&yamlfile.Node{Kind: yamlfile.Map}).With("chart", file(p.Path)).
		With("release", literal(p.Chart.ReleaseName())).With("namespace", literal(p.Chart.ReleaseNamespace()))
	if len(p.Chart.Values) > 0 {
		n = n.With("values", listNode(p.Chart.Values, file))
	}
	if len(p.Chart.Set) > 0 {
		values, err := yamlfile.From(p.Chart.Set, p.Position)
		if e.report(err); err == nil {
			n = n.With("set", escaped(values))
		}
	}
	return n
}
