package page_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
)

func TestARunThatWarnedIsMarkedListedFirstAndFoundBySearch(t *testing.T) {
	b := open(t, listed(t,
		verdict.Run{Name: "clean", Verdict: verdict.Pass},
		verdict.Run{Name: "doubtful", Verdict: verdict.Pass, Warnings: []verdict.Warning{{Message: "one"}, {Message: "two"}}},
		verdict.Run{Name: "broken", Verdict: verdict.Fail, Warnings: []verdict.Warning{{Message: "three"}}}), "#doubtful")
	b.shows("#totals", "2 passed, 1 failed, 3 warnings")
	b.shows("#items .name, #items .warnings", "broken", "1 warning", "doubtful", "2 warnings", "clean")
	b.shows("h1 .warnings, #story", "2 warnings", "warning: one\nwarning: two")
	if dots := eval[[]string](b, `[...document.querySelectorAll("[data-status=pass] a")].map((a) => getComputedStyle(a, "::before").backgroundColor)`); dots[0] == dots[1] {
		t.Errorf("both passes have the colour %s", dots[0])
	}
	b.click("#find-run")
	b.press("warn")
	b.shows("#items h2, #items .name", "Failed · 1", "broken", "Passed · 1 of 2", "doubtful")
	b.press("x")
	b.shows("#items h2, #no-match", "No run matches.")
	b.press(kb.Escape)
	b.shows("#items .name", "broken", "doubtful", "clean")
}

func TestTheListHasTheWordsAndCountsOfTheTotals(t *testing.T) {
	invalid := &verdict.Failure{Invalid: true}
	b := open(t, listed(t,
		verdict.Run{Name: "a", Verdict: verdict.Error}, verdict.Run{Name: "b", Verdict: verdict.Error, Failure: invalid},
		verdict.Run{Name: "c", Verdict: verdict.Error, Failure: invalid}, verdict.Run{Name: "d", Verdict: verdict.Pass}), "")
	b.shows("#totals, #items h2", "1 passed, 2 invalid, 1 inconclusive", "Invalid · 2", "Inconclusive · 1", "Passed · 1")
	b.shows(".badge", "invalid")
	b.navigate(func() { b.click(`a[href="#a"]`) })
	b.shows(".badge", "inconclusive")

	open(t, stored(t), "").shows("#totals, #items h2",
		"1 finding, 12 planned, 10 ran, 9 fired, 1 run failed without a fault, 1 inconclusive, 1 warning, 1 did not repeat, 1 passed without a fault",
		"Findings · 1", "Failed without a fault · 1", "Inconclusive · 1", "Did not repeat · 1", "Passed without a fault · 1")
}

func TestFindingsOfOneNameEachOpenTheirOwnStoryAndTimeline(t *testing.T) {
	var first, second script
	first.change(history.Created, "Pod/first")
	second.change(history.Created, "Pod/second")
	b := open(t, explored(t, first, second), "")
	b.shows("#items .summary", "symptom 0", "symptom 1")
	b.shows("#replay code, .event .lane", "seatrial run findings/found-0.yaml", "pod/first")
	b.navigate(func() { b.click("#items a:last-child") })
	b.shows("#replay code, .event .lane", "seatrial run findings/found-1.yaml", "pod/second")
	b.shows("[aria-current=true] .summary", "symptom 1")
}
