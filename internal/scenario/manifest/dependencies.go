package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/scenario/source"
)

// chartMetadata is the part of Chart.yaml that is needed here.
type chartMetadata struct {
	Name         string       `json:"name"`
	Dependencies []dependency `json:"dependencies"`
}

type dependency struct {
	Name       string   `json:"name"`
	Version    string   `json:"version"`
	Repository string   `json:"repository"`
	Condition  string   `json:"condition"`
	Tags       []string `json:"tags"`
}

// readChartFile gives nothing for an archive, and leaves a broken file for Helm to report.
func readChartFile(dir string) (metadata chartMetadata) {
	if text, err := os.ReadFile(filepath.Join(dir, chartFile)); err == nil {
		_ = yaml.Unmarshal(text, &metadata)
	}
	return metadata
}

// dir gives the directory of a dependency that lies beside the chart.
func (d dependency) dir(chart string) (path string, local bool) {
	path, local = strings.CutPrefix(d.Repository, "file://")
	return source.Position{File: filepath.Join(chart, chartFile)}.Path(path), local
}

func (d dependency) isIn(charts string) bool {
	entries, _ := os.ReadDir(charts)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return packagedChart.ReplaceAllString(entry.Name(), "") == d.Name || readChartFile(filepath.Join(charts, entry.Name())).Name == d.Name
	})
}

// withDependencies gives a chart that Helm takes without `helm dependency build`, which writes
// into the checkout and needs the network. If the one at path will not do, it is a copy by links in scratch.
func withDependencies(path, scratch string, dependants ...string) (string, error) {
	if slices.Contains(dependants, path) {
		return "", fmt.Errorf("%s depends on itself", path)
	}
	lacking := slices.DeleteFunc(readChartFile(path).Dependencies, func(d dependency) bool {
		_, local := d.dir(path)
		optional := d.Condition != "" || len(d.Tags) > 0
		return !local && !optional || !filepath.IsLocal(d.Name) || d.isIn(filepath.Join(path, "charts"))
	})
	if len(lacking) == 0 {
		return path, nil
	}
	copied, err := os.MkdirTemp(scratch, "chart-")
	if err != nil {
		return "", err
	}
	charts := filepath.Join(copied, "charts")
	errs := []error{os.Mkdir(charts, 0o700), linkEntries(path, copied), linkEntries(filepath.Join(path, "charts"), charts)}
	for _, d := range lacking {
		dir, local := d.dir(path)
		switch {
		case d.isIn(charts): // It is listed twice, under aliases.
		case local && IsChart(dir):
			dir, err := withDependencies(dir, scratch, append(dependants, path)...)
			errs = append(errs, cmp.Or(err, os.Symlink(dir, filepath.Join(charts, d.Name))))
		default:
			errs = append(errs, d.writePlaceholder(filepath.Join(charts, d.Name)))
		}
	}
	return copied, errors.Join(errs...)
}

// linkEntries links what is in one directory, if there is one, into another that lacks it.
func linkEntries(from, into string) error {
	entries, _ := os.ReadDir(from)
	for _, entry := range entries {
		if err := os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(into, entry.Name())); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}

var (
	versionInRange = regexp.MustCompile(`[\dxX*]+(\.[\dxX*]+){0,2}(-[\w.-]+)?`)
	wildcard       = regexp.MustCompile(`(^|\.)[xX*]`)
)

// writePlaceholder makes a subchart that fails if it is rendered. Helm itself then decides whether the values turn it off.
func (d dependency) writePlaceholder(dir string) error {
	version := cmp.Or(wildcard.ReplaceAllString(versionInRange.FindString(d.Version), "${1}0"), "0.0.0")
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, "templates"), 0o700),
		os.WriteFile(filepath.Join(dir, chartFile), fmt.Appendf(nil, "apiVersion: v2\nname: %q\nversion: %q\n", d.Name, version), 0o600),
		os.WriteFile(filepath.Join(dir, "templates", "missing.yaml"), fmt.Appendf(nil, "{{ fail %q }}", "missing in charts/ directory: "+d.Name), 0o600),
	)
}
