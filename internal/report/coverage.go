package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/launcher/coverage"
)

// Coverage is what all the runs of a command with --cover put to use.
type Coverage struct {
	// Profile is the file for `go tool cover`, relative to the report. There is none unless a Go controller ran.
	Profile    string `json:"profile,omitempty"`
	Statements int    `json:"statements"`
	Covered    int    `json:"covered"`
	// Rights are those of the controllers that have roles.
	Rights []coverage.Right `json:"rights,omitempty"`
}

// SaveCoverage writes a profile, unless it is empty, and returns its summary.
func (d *Directory) SaveCoverage(profile []byte, rights []coverage.Right) (_ *Coverage, err error) {
	summary := &Coverage{Rights: rights}
	if len(profile) == 0 {
		return summary, nil
	}
	if summary.Statements, summary.Covered, err = coverage.Statements(profile); err != nil {
		return summary, err
	}
	made, err := d.addFile(".", "cover", ".out", profile)
	if err != nil {
		return summary, d.failed(fmt.Errorf("save the coverage profile: %w", err))
	}
	summary.Profile = made
	return summary, nil
}

// mergeCoverage joins that of the parts. It is nil if none has any.
func (d *Directory) mergeCoverage(parts []part) (*Coverage, error) {
	var profiles [][]byte
	var rights [][]coverage.Right
	var errs []error
	for _, p := range parts {
		if p.Coverage == nil {
			continue
		}
		if rights = append(rights, p.Coverage.Rights); p.Coverage.Profile != "" {
			profile, err := os.ReadFile(filepath.Join(p.dir, filepath.Base(p.Coverage.Profile)))
			profiles, errs = append(profiles, profile), append(errs, err)
		}
	}
	if rights == nil {
		return nil, nil
	}
	profile, unmerged := coverage.MergeProfiles(profiles...)
	merged, err := d.SaveCoverage(profile, coverage.MergeRights(rights...))
	return merged, errors.Join(append(errs, unmerged, err)...)
}

func (p prose) coverage(c *Coverage) string {
	if c == nil {
		return ""
	}
	var b strings.Builder
	unused := map[string][]string{}
	var controllers []string
	for i, right := range c.Rights {
		if i == 0 || c.Rights[i-1].Controller != right.Controller {
			controllers = append(controllers, right.Controller)
		}
		if len(right.Unused) > 0 {
			unused[right.Controller] = append(unused[right.Controller], right.Subject()+": "+strings.Join(right.Unused, ", "))
		}
	}
	for _, name := range controllers {
		if len(unused[name]) == 0 {
			b.WriteString(hang("", "controller/"+name+" used every right that it was granted"))
			continue
		}
		b.WriteString(hang("", "controller/"+name+" was granted, and never used:"))
		for _, line := range unused[name] {
			b.WriteString(hang("  ", line))
		}
	}
	if c.Profile == "" {
		return b.String() + "coverage: no profile, since no `go` controller ran\n"
	}
	percent := 100 * float64(c.Covered) / float64(max(c.Statements, 1))
	return b.String() + hang("coverage: ", fmt.Sprintf("%.1f%% of statements, in %s", percent, filepath.Join(p.out, c.Profile)))
}
