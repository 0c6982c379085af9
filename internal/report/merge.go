package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// part is one of the reports that are merged.
type part struct {
	Report
	dir string
}

// OpenMerged joins the reports in dirs, and opens out with copies of their runs and
// findings in it. A directory without a report stands for those of its children that
// have one. If out is the only directory, it is opened to be rendered again.
//
// A shard that is missing, doubled or unreadable is named in the result's Errors;
// OpenMerged itself fails only if it has nothing to read or cannot write.
func OpenMerged(out string, dirs []string) (*Directory, Report, error) {
	parts, unreadable := readParts(out, dirs)
	if len(parts) == 0 {
		return nil, Report{}, cmp.Or(errors.Join(unreadable...), errors.New("no report directory was given"))
	}
	inPlace := slices.ContainsFunc(parts, func(p part) bool { return sameFile(p.dir, out) })
	if inPlace && len(parts) > 1 {
		return nil, Report{}, fmt.Errorf("the output directory %s is one of those to merge: choose another with --out", out)
	}
	parts, problems := checkShards(parts)
	for _, err := range unreadable {
		problems = append(problems, err.Error())
	}
	if inPlace {
		d, err := reopen(out, unfinished)
		if err != nil {
			return nil, Report{}, err
		}
		// Another command may have finished between the first reading and the lock.
		parts[0].Report = *d.source
		again := join(parts, problems)
		again.Coverage = d.source.Coverage
		return d, again, nil
	}

	d, err := Open(out)
	if err != nil {
		return nil, Report{}, err
	}
	ofSubdirectories := !slices.ContainsFunc(dirs, func(dir string) bool { return !sameFile(dir, out) && !sameFile(filepath.Join(dir, ".."), out) })
	if err := d.gather(parts, ofSubdirectories); err != nil {
		return nil, Report{}, errors.Join(err, d.Close())
	}
	merged := join(parts, problems)
	merged.OfSubdirectories = ofSubdirectories
	if merged.Coverage, err = d.mergeCoverage(parts); err != nil {
		merged.Errors = append(merged.Errors, "merge the coverage: "+err.Error())
	}
	return d, merged, nil
}

// gather copies the runs and findings of the parts.
func (d *Directory) gather(parts []part, ofSubdirectories bool) error {
	if ofSubdirectories {
		// If this merge is cut short, the next must still look below.
		if err := d.Write(Report{Errors: []string{unfinished}, OfSubdirectories: true}); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(parts, func(p part) bool { return p.Exploration != nil }) {
		if err := d.DropFindings(); err != nil {
			return err
		}
	}
	groupFindings(parts)
	for _, p := range parts {
		if err := d.adopt(p); err != nil {
			return d.failed(fmt.Errorf("copy from %s: %w", p.dir, err))
		}
	}
	return nil
}

func readParts(out string, dirs []string) (parts []part, unreadable []error) {
	for _, dir := range dirs {
		for _, dir := range reportDirs(out, dir) {
			if r, err := read(dir); err != nil {
				unreadable = append(unreadable, err)
			} else {
				parts = append(parts, part{Report: r, dir: dir})
			}
		}
	}
	return parts, unreadable
}

func reportDirs(out, dir string) []string {
	has := func(dir, name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	if has(dir, jsonFile) {
		// An earlier merge of the children does not stand for them, since they may have changed.
		if r, err := read(dir); err != nil || !r.OfSubdirectories {
			return []string{dir}
		}
	}
	var found []string
	// If dir cannot be listed, reading its report says why.
	children, _ := os.ReadDir(dir)
	for _, child := range children {
		// A ledger alone is left by a command that could write no report.
		if child := filepath.Join(dir, child.Name()); (has(child, jsonFile) || has(child, ledgerFile)) && !sameFile(child, out) {
			found = append(found, child)
		}
	}
	if len(found) == 0 {
		return []string{dir}
	}
	return found
}

func read(dir string) (Report, error) {
	file := filepath.Join(dir, jsonFile)
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return Report{}, fmt.Errorf("%s has no %s", dir, jsonFile)
	} else if err != nil {
		return Report{}, err
	}
	var r Report
	err = json.Unmarshal(content, &r)
	switch {
	case r.Version > formatVersion:
		return Report{}, fmt.Errorf("%s has version %d and this Seatrial reads up to %d: upgrade it", file, r.Version, formatVersion)
	case err != nil:
		return Report{}, fmt.Errorf("%s is not a Seatrial report: %w", file, err)
	case r.Version < 1 || r.Runs == nil && r.Exploration == nil:
		return Report{}, fmt.Errorf("%s is not a Seatrial report", file)
	case r.Shard != nil && (r.Shard.Index < 0 || r.Shard.Index >= r.Shard.Count):
		return Report{}, fmt.Errorf("%s: there is no shard %s", file, r.Shard)
	}
	for _, run := range r.everyRun() {
		if run.Dir != "" && !filepath.IsLocal(run.Dir) {
			return Report{}, fmt.Errorf("%s: the directory of run %s, %s, is outside the report", file, run.Name, run.Dir)
		}
	}
	// They are the last of the errors.
	r.Errors, r.RenderErrors = r.Errors[:max(0, len(r.Errors)-len(r.RenderErrors))], nil
	return r, nil
}

// checkShards orders the parts, drops the doubles and names what is missing. The
// shards of a run and those of an exploration are separate sets.
func checkShards(parts []part) (kept []part, problems []string) {
	type set struct {
		explores bool
		count    int
	}
	slices.SortStableFunc(parts, func(a, b part) int {
		return cmp.Or(a.Shard, &Shard{}).Index - cmp.Or(b.Shard, &Shard{}).Index
	})
	var sets []set
	dirs := map[set]map[int]string{}
	for _, p := range parts {
		if p.Shard == nil {
			if slices.ContainsFunc(kept, func(other part) bool { return sameFile(other.dir, p.dir) }) {
				problems = append(problems, fmt.Sprintf("%s is given twice; it is counted once", p.dir))
			} else {
				kept = append(kept, p)
			}
			continue
		}
		s := set{explores: p.Exploration != nil, count: p.Shard.Count}
		if dirs[s] == nil {
			dirs[s] = map[int]string{}
			sets = append(sets, s)
		}
		if first, doubled := dirs[s][p.Shard.Index]; doubled {
			problems = append(problems, fmt.Sprintf("shard %s is given twice, in %s and %s; the first is counted", p.Shard, first, p.dir))
			continue
		}
		dirs[s][p.Shard.Index] = p.dir
		kept = append(kept, p)
	}
	for _, s := range sets {
		const named = 20
		var missing []string
		for i := 0; i < s.count && len(missing) < named; i++ {
			if _, ok := dirs[s][i]; !ok {
				missing = append(missing, Shard{Index: i, Count: s.count}.String())
			}
		}
		if more := s.count - len(dirs[s]) - len(missing); more > 0 {
			missing = append(missing, fmt.Sprintf("and %d more", more))
		}
		if len(missing) == 1 {
			problems = append(problems, "shard "+missing[0]+" is missing")
		} else if len(missing) > 1 {
			problems = append(problems, "shards "+strings.Join(missing, ", ")+" are missing")
		}
	}
	return kept, problems
}

func join(parts []part, problems []string) Report {
	merged := Report{Version: formatVersion, Seed: parts[0].Seed, Errors: problems}
	taken := map[string]bool{}
	for _, p := range parts {
		origin := p.dir
		if p.Shard != nil {
			origin = "shard " + p.Shard.String()
		}
		merged.Seconds = max(merged.Seconds, p.Seconds)
		merged.Skipped += p.Skipped
		for _, run := range p.Runs {
			// Every shard of an exploration has baselines of the same names.
			for taken[run.Name] {
				run.Name += " (" + origin + ")"
			}
			taken[run.Name] = true
			merged.Runs = append(merged.Runs, run)
		}
		for _, problem := range p.Errors {
			if len(parts) > 1 {
				problem = origin + ": " + problem
			}
			if !slices.Contains(merged.Errors, problem) {
				merged.Errors = append(merged.Errors, problem)
			}
		}
		if p.Interrupted {
			merged.Errors = append(merged.Errors, origin+" was interrupted")
		}
		if p.Exploration != nil {
			merged.Exploration = cmp.Or(merged.Exploration, &Exploration{Left: map[string]int{}})
			merged.Exploration.add(p.Exploration)
		}
	}
	return merged
}

func (e *Exploration) add(other *Exploration) {
	e.Planned += other.Planned
	e.Ran += other.Ran
	e.Fired += other.Fired
	for kind, n := range other.Left {
		e.Left[kind] += n
	}
	e.Findings = append(e.Findings, other.Findings...)
	e.Unrepeated = append(e.Unrepeated, other.Unrepeated...)
	for _, omission := range other.LeftOut {
		e.Omit(omission.Why, omission.What...)
	}
	if e.Done == nil && other.Done != nil {
		e.Done = map[string]bool{}
	}
	maps.Copy(e.Done, other.Done)
}
