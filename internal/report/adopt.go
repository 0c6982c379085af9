package report

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario"
)

// groupFindings keeps the first of the findings in which several shards met one bug.
func groupFindings(parts []part) {
	type bug struct{ scenario, summary string }
	first := map[bug]*Finding{}
	for _, p := range parts {
		if p.Exploration == nil {
			continue
		}
		findings := slices.DeleteFunc(p.Exploration.Findings, func(f Finding) bool {
			earlier := first[bug{f.Scenario, f.Summary}]
			if earlier != nil {
				earlier.Alike = slices.Concat(earlier.Alike, []string{f.Fault}, f.Alike)
			}
			return earlier != nil
		})
		p.Exploration.Findings = findings
		for i, f := range findings {
			first[bug{f.Scenario, f.Summary}] = &findings[i]
		}
	}
}

// adopt copies a part's runs and findings, and points the part at the copies.
// What was not kept with the report is left out, and its verdict still counts.
func (d *Directory) adopt(p part) error {
	for _, run := range p.everyRun() {
		from := filepath.Join(p.dir, run.Dir)
		if _, err := os.Stat(from); run.Dir == "" || errors.Is(err, fs.ErrNotExist) {
			run.Dir = ""
			continue
		}
		var err error
		run.Dir, err = d.addRun(path.Base(run.Dir), func(to string) error { return os.CopyFS(to, os.DirFS(from)) })
		if err != nil {
			return err
		}
	}
	for _, finding := range p.everyFinding() {
		if finding.File == "" {
			continue
		}
		name := filepath.Base(finding.File)
		text, err := moved(filepath.Join(p.dir, findingsDir, name), d.FindingsDir())
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if finding.File, err = d.SaveFinding(strings.TrimSuffix(name, filepath.Ext(name)), text); err != nil {
			return err
		}
	}
	return nil
}

// moved returns a finding as it must read in dir for its paths to hold. Where its
// project is not at hand, it is returned as it is.
func moved(file, dir string) ([]byte, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	loaded, unloadable := scenario.Load([]string{file}, scenario.Options{AllowMissing: true})
	if unloadable != nil || len(loaded) != 1 {
		return text, nil
	}
	var comment []byte
	for line := range bytes.Lines(text) {
		if line[0] != '#' {
			break
		}
		comment = append(comment, line...)
	}
	encoded, err := loaded[0].Encode(dir)
	return append(comment, encoded...), err
}
