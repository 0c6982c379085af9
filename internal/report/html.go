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
		item.Text, _ = cutReplay(words.runBody(run))
		items = append(items, item)
	}
	for i, finding := range r.everyFinding() {
		run := *cmp.Or(finding.Run, &verdict.Run{})
		// A merge may have renamed the file, and given its old name to another finding.
		if run.File != "" {
			run.File = cmp.Or(finding.File, run.File)
		}
		item := runItem(run, dir)
		item.Status, item.Name, item.Summary, item.Description = page.Found, finding.Fault, finding.Summary, ""
		item.Text, item.Replay = cutReplay(words.findingBody(*finding))
		if i >= len(r.findings()) {
			item.Status = page.Unrepeated
		}
		items = append(items, item)
	}
	sections := sectionsOf(r)
	rank := func(item page.Item) int {
		return slices.IndexFunc(sections, func(s page.Section) bool { return s.Status == item.Status })
	}
	slices.SortStableFunc(items, func(a, b page.Item) int { return cmp.Or(rank(a)-rank(b), min(b.Warnings, 1)-min(a.Warnings, 1)) })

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

	p := page.Page{Totals: pageTotals(r), Errors: r.problems(), Sections: sections, Items: items}
	if left := r.remainder(); left != "" {
		p.Notes = append(p.Notes, left)
	}
	p.Notes = append(p.Notes, r.omissions()...)
	return p
}

func sectionsOf(r Report) []page.Section {
	var baseline string
	if r.Exploration != nil {
		baseline = " without a fault"
	}
	return []page.Section{
		{Status: page.Found, Title: "Findings"},
		{Status: page.Failed, Title: "Failed" + baseline},
		{Status: page.Invalid, Title: "Invalid"},
		{Status: page.Errored, Title: "Inconclusive"},
		{Status: page.Unrepeated, Title: "Did not repeat"},
		{Status: page.Passed, Title: "Passed" + baseline},
	}
}

// pageTotals adds to the terminal's what only the page lists.
func pageTotals(r Report) string {
	totals := r.totals()
	if r.Exploration == nil {
		return totals
	}
	if n := len(r.Exploration.Unrepeated); n > 0 {
		totals += fmt.Sprintf(", %d did not repeat", n)
	}
	if n := r.tally().passed; n > 0 {
		totals += fmt.Sprintf(", %d passed without a fault", n)
	}
	return totals
}

func runItem(run verdict.Run, dir string) page.Item {
	item := page.Item{Status: page.Errored, Name: run.Name, Description: run.Description, Traffic: run.Traffic, Warnings: len(run.Warnings), Replay: run.Replay}
	switch countedAs(run) {
	case invalidWord:
		item.Status = page.Invalid
	case passedWord:
		item.Status = page.Passed
	case failedWord:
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

// cutReplay takes the command from the end of a body, since the page keeps it in sight however long the rest is.
func cutReplay(body string) (text, replay string) {
	text, replay, _ = strings.Cut("\n"+outdent(body), "\nreplay: ")
	return strings.TrimPrefix(text, "\n"), strings.TrimSpace(replay)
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
