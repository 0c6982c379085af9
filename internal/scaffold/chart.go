package scaffold

import (
	"path"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/known"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// chart is a chart and what it is installed with.
type chart struct {
	Path   string
	Values []string
	// Enabled are the values that are set to true.
	Enabled []string
}

func (p *project) charts() (found []installation) {
	dirs := p.dirsWith(func(file string) bool { return path.Base(file) == "Chart.yaml" })
	for _, dir := range dirs {
		isSubchart := slices.ContainsFunc(dirs, func(outer string) bool { return path.Dir(dir) == path.Join(outer, "charts") && outer != "." })
		// The operator installs those that it embeds or watches.
		top, _, _ := strings.Cut(dir, "/")
		if !isSubchart && top != "pkg" && top != "internal" && (dir == "." || !strings.Contains(p.text("watches.yaml"), dir)) {
			found = append(found, installation{Chart: &chart{Path: dir}})
		}
	}
	firstBy(found, func(i installation) []int {
		name := p.document(path.Join(i.Chart.Path, "Chart.yaml")).GetText("name")
		return []int{unless(name == p.name()), unless(operatorName.MatchString(name)), len(name)}
	})
	return found
}

// renderChart gives a chart that needs values those with which it is tested, and turns on CRDs that it leaves out by default.
func (p *project) renderChart(c *chart) ([]manifest.Object, error) {
	objects, err := p.template(c)
	if err == nil {
		return p.withCRDs(c, objects), nil
	}
	for _, name := range p.files {
		if path.Dir(name) == path.Join(c.Path, "ci") && strings.HasSuffix(name, "values.yaml") {
			c.Values = []string{name}
			if objects, failed := p.template(c); failed == nil {
				return p.withCRDs(c, objects), nil
			}
		}
	}
	c.Values = nil
	return nil, err
}

func (p *project) withCRDs(c *chart, objects []manifest.Object) []manifest.Object {
	if slices.ContainsFunc(objects, manifest.Object.IsCRD) {
		return objects
	}
	for _, value := range switchedOff(p.document(path.Join(c.Path, "values.yaml")), "") {
		if strings.Contains(strings.ToLower(value), "crd") {
			c.Enabled = []string{value}
			if more, err := p.template(c); err == nil && slices.ContainsFunc(more, manifest.Object.IsCRD) {
				return more
			}
		}
	}
	c.Enabled = nil
	return objects
}

// switchedOff lists the values that are false, as `--set` names them.
func switchedOff(values *yamlfile.Node, prefix string) (names []string) {
	for _, f := range values.Fields {
		if f.Value.Scalar == false {
			names = append(names, prefix+f.Key.Text)
		}
		names = append(names, switchedOff(f.Value, prefix+f.Key.Text+".")...)
	}
	return names
}

// template renders a chart as a scenario will, for a cluster that has cert-manager.
func (p *project) template(c *chart) ([]manifest.Object, error) {
	written := manifest.Chart{Path: p.locate(c.Path), Set: map[string]any{}, Tools: p.Tools, APIVersions: []string{known.CertManager + "/v1"}}
	for _, kind := range known.Kinds(known.CertManager) {
		written.APIVersions = append(written.APIVersions, known.CertManager+"/v1/"+kind.Kind)
	}
	for _, name := range c.Values {
		written.Values = append(written.Values, p.locate(name))
	}
	for _, value := range c.Enabled {
		written.Set[value] = true
	}
	return written.Render()
}
