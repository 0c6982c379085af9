package report

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/report/page"
	"github.com/seatrial/seatrial/internal/report/timeline"
)

// pageOf lists a report's findings and runs, the worst first.
func pageOf(r Report, dir string) page.Page {
	var words prose
	var items []page.Item
	for _, run := range r.Runs {
		item := runItem(run, dir)
		// The page has figures of its own for traffic.
		run.Traffic = nil
		item.Text = outdent(words.runBody(run))
		items = append(items, item)
	}
	for i, finding := range r.everyFinding() {
		item := runItem(*cmp.Or(finding.Run, &verdict.Run{}), dir)
		item.Status, item.Name, item.Text = page.Found, finding.Fault, outdent(words.findingBody(*finding))
		if i >= len(r.findings()) {
			item.Status = page.Unrepeated
		}
		items = append(items, item)
	}
	order := []page.Status{page.Found, page.Failed, page.Errored, page.Unrepeated, page.Passed}
	slices.SortStableFunc(items, func(a, b page.Item) int { return slices.Index(order, a.Status) - slices.Index(order, b.Status) })

	// A saved run keeps the name of its directory, which is what the terminal links to.
	taken := map[string]bool{}
	for i := range items {
		if taken[items[i].ID] {
			items[i].ID = ""
		}
		taken[items[i].ID] = true
	}
	for i := range items {
		if item := &items[i]; item.ID == "" {
			for item.ID = slug(item.Name); taken[item.ID]; {
				item.ID += fmt.Sprintf("-%d", i)
			}
			taken[item.ID] = true
		}
	}

	p := page.Page{Totals: r.totals(), Errors: r.problems(), Items: items}
	if left := r.remainder(); left != "" {
		p.Notes = append(p.Notes, left)
	}
	return p
}

func runItem(run verdict.Run, dir string) page.Item {
	item := page.Item{Status: page.Errored, Name: run.Name, Description: run.Description, Traffic: run.Traffic}
	switch run.Verdict {
	case verdict.Pass:
		item.Status = page.Passed
	case verdict.Fail:
		item.Status = page.Failed
	}
	if run.File != "" {
		item.Took, item.Facts = seconds(run.Seconds), []string{run.File, fmt.Sprintf("seed %d", run.Seed)}
	}
	item.Facts = append(item.Facts, run.Setting()...)
	if run.Dir != "" {
		item.ID = path.Base(run.Dir)
		item.Timeline = func() (*timeline.Timeline, error) { return loadTimeline(filepath.Join(dir, run.Dir), run.Failure) }
	}
	return item
}

func outdent(text string) string {
	return strings.TrimRight(strings.TrimPrefix(strings.ReplaceAll(text, "\n  ", "\n"), "  "), "\n")
}

func loadTimeline(dir string, failure *verdict.Failure) (*timeline.Timeline, error) {
	entries, err := history.ReadFile(filepath.Join(dir, historyFile))
	if err != nil {
		return nil, err
	}
	logs, err := logbook.Load(filepath.Join(dir, logsDir))
	if err != nil {
		return nil, err
	}
	return timeline.Build(entries, logs, failure), nil
}
