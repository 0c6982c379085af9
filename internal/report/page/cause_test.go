package page_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
)

func TestClickingABarShowsTheEventThatBeganIt(t *testing.T) {
	b := open(t, stored(t), "#failover")
	for _, bar := range []struct {
		seconds float64
		row     int
		text    string
	}{
		{0.92, 5, "client 0: write of row 1 on pod/db-0 acknowledged: the first of a stretch that it took"},
		{2.47, 5, "client 0: write of row 4 on pod/db-1 acknowledged: the first of a stretch that it took"},
		{1.5, 7, "client 0: write of row 2 on pod/db-0 acknowledged: the last before an outage"},
		{2.5, 0, "expect pod/db-1"},
		{2.5, 1, "fault began: kill pod/db-0"},
	} {
		x, _ := b.place(bar.seconds, 0)
		b.do(chromedp.MouseClickXY(x, b.box("#tracks").Y+eval[float64](b, "AXIS + ROW * %d.5", bar.row)))
		b.shows("#detail header + p, [aria-selected=true] .text", bar.text, bar.text)
	}
}

func TestADeletionNamesItsWriterAndSaysIfThatIsInferred(t *testing.T) {
	var s script
	s.change(history.Created, "Widget/a")
	s.change(history.Created, "Secret/a", `"ownerReferences":[{"kind":"Widget","name":"a","uid":"Widget/a"}]`)
	s.add(history.Entry{Step: &history.Step{Phase: history.Began, Verb: "delete", Summary: "delete widget/a"}})
	s.change(history.Deleted, "Widget/a")
	s.add(history.Entry{Step: &history.Step{Phase: history.Ended, Verb: "delete", Wrote: history.Writes{Deletions: []string{"Widget/a"}}}})
	s.change(history.Deleted, "Secret/a", `"ownerReferences":[{"kind":"Widget","name":"a","uid":"Widget/a"}]`)

	b := open(t, render(t, verdict.Run{Name: "collected", Verdict: verdict.Pass}, s, nil), "")
	b.click("#event-5")
	b.shows(".writer", "the garbage collector (inferred: its owner widget/a was gone, or waiting for it to go)")
	b.click(".request button")
	b.shows("#detail h2, .writer", "widget/a", "the step delete widget/a")
	b.click(".request button")
	b.shows("#detail h2", "scenario")
}
