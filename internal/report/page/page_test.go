package page_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/report/redact"
)

// stored renders the report that is kept in version 1 of the formats.
func stored(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	d, merged, err := report.OpenMerged(dir, []string{"../testdata/version1"})
	if err == nil {
		err = errors.Join(d.Write(merged), d.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func render(t testing.TB, run verdict.Run, entries []history.Entry, logs *logbook.Book) string {
	t.Helper()
	dir := t.TempDir()
	d, err := report.Open(dir)
	if err == nil {
		err = errors.Join(d.SaveRun(redact.Of(nil, entries), &run, entries, logs), d.Write(report.Report{Runs: []verdict.Run{run}}), d.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// place is where a moment of the stored failover, which lasts 4 s, lies in a row of the lanes.
func (b tab) place(seconds float64, row int) (x, y float64) {
	box := b.box("#lanes")
	return box.X + eval[float64](b, `GUTTER + (%v - GUTTER - RIGHT_MARGIN) * %v / 4`, box.Width, seconds), box.Y + eval[float64](b, `ROW * %d.5`, row)
}

func TestTheWorstComesFirstAndKeysAndSearchReachTheRest(t *testing.T) {
	b := open(t, stored(t), "")
	b.shows("#items .name", "crash-after create configmaps", "failover", "lag", "lag pods", "create")
	b.shows("h1", "foundcrash-after create configmaps")
	b.shows("#absence", "This run's history was not saved.")
	b.press("]")
	b.await(`!document.getElementById("timeline").hidden`)
	b.shows("h1", "failfailover")
	b.shows(".figures dd", "4", "0", "1.5s")
	b.click("#find-run")
	b.press("LAG")
	b.shows("#items .name", "lag", "lag pods")
}

func TestClickingAChangeShowsItsDiffItsRequestAndTheLogAroundIt(t *testing.T) {
	b := open(t, stored(t), "#failover")
	b.do(chromedp.MouseClickXY(b.place(2, 4)))
	b.shows("#detail h2", "pod/db-1")
	b.shows(".diff pre", "metadata.labels[example.com/role]", "- replica", "+ primary")
	b.shows(".request button", "controller/operator/0 patch pods/db-1: 200 OK")
	b.shows(".logs pre", "1.900s promoting db-1", "2.000s this event", "2.100s promoted db-1")
	b.click(".request button")
	b.shows("#detail h2", "controller/operator/0")
}

func TestTheFailingMomentIsMarkedAndOneKeyAway(t *testing.T) {
	b := open(t, stored(t), "#failover")
	x, _ := b.place(2, 0)
	if got := eval[string](b, `document.getElementById("lanes").getContext("2d").getImageData(%v - 1, 1, 1, 1).data.join()`, x-b.box("#lanes").X+0.5); got != "198,43,43,255" {
		t.Errorf("the lanes have the colour %s at the failure", got)
	}
	b.press("f")
	b.shows(".failure[aria-selected=true] .lane", "pod/db-1")
	b.press("k")
	b.shows("[aria-selected=true] .text", "client 0: write of row 3 on pod/db-0 unknown: connection reset")
	b.press(kb.Escape)
	b.shows("#detail")
}

func TestFiltersChooseByWordAndByKind(t *testing.T) {
	b := open(t, stored(t), "#failover")
	b.press("/")
	// Unlike a keyboard, the protocol types the "/" even though the page has cancelled it.
	b.press(kb.Backspace + "pods")
	b.shows(".event .text", "patch pods/db-1: 200 OK")
	b.click("button[data-category=read]")
	b.shows(".event .text", "get pods/db-1: 200 OK", "patch pods/db-1: 200 OK")
	b.click("#filter")
	b.press(kb.End + " -patch")
	b.shows(".event .text", "get pods/db-1: 200 OK")
}

func TestAZoomedViewHasALinkThatOpensIt(t *testing.T) {
	dir := stored(t)
	b := open(t, dir, "#failover")
	from, y := b.place(1.8, 0)
	to, _ := b.place(2.2, 0)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, from, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, to, y, chromedp.ButtonLeft))
	b.press("j")
	b.await(`location.hash.includes("event=16&from=1.")`)

	linked := open(t, dir, eval[string](b, "location.hash"))
	linked.shows(".event .time", "2.000s", "2.001s")
	linked.shows("#detail h2", "pod/db-1")
	linked.press("0")
	linked.shows("#count", "19 of 21 events")
	open(t, dir, "#gone").shows("#absence", "This report has no run called gone.")
}

func TestTheThemeSwitchesThePageAndItsCharts(t *testing.T) {
	b := open(t, stored(t), "#failover")
	const look = `[getComputedStyle(document.body).backgroundColor, document.getElementById("tracks").toDataURL()]`
	light := eval[[]string](b, look)
	b.press("t")
	if dark := eval[[]string](b, look); light[0] != "rgb(255, 255, 255)" || dark[0] != "rgb(18, 22, 28)" || light[1] == dark[1] {
		t.Errorf("the background went from %s to %s; the chart changed: %t", light[0], dark[0], light[1] != dark[1])
	}
}

func TestUsersTextStaysTextAndThePageLoadsNothing(t *testing.T) {
	const text = `</script><img src=x><!-- {{.}}`
	object, err := json.Marshal(text)
	if err != nil {
		t.Fatal(err)
	}
	var logs logbook.Book
	fmt.Fprintln(logs.Writer("controller/a/0"), text)
	b := open(t, render(t,
		verdict.Run{Name: text, Description: text, Verdict: verdict.Fail, Failure: &verdict.Failure{Message: text}},
		[]history.Entry{{At: time.Now(), Change: &history.Change{Type: history.Created, Key: history.Key{Kind: "Pod", Name: text}, Object: object}}},
		&logs), "")
	b.press("f")
	b.shows("#items .name, #story, #heading .title p:first-of-type", text, text, text)
	b.shows("#detail h2", "pod/"+text)
	if got := eval[[]int](b, `[document.images.length, performance.getEntriesByType("resource").length, document.querySelectorAll(".logs pre").length]`); fmt.Sprint(got) != "[0 0 2]" {
		t.Errorf("images, loads and log lines: %v", got)
	}
}

// busy is a history in which 500 pods are updated by turns.
func busy(events int) []history.Entry {
	entries := make([]history.Entry, events)
	for i := range entries {
		entries[i] = history.Entry{Seq: i, At: time.UnixMilli(int64(i)), Change: &history.Change{
			Revision: int64(i), Type: history.Updated, Key: history.Key{Kind: "Pod", Name: fmt.Sprint("web-", i%500)},
			Object: fmt.Appendf(nil, `{"status":{"message":"%d"}}`, i),
		}}
	}
	return entries
}

func TestAHundredThousandEventsMakeOnlyAScreenfulOfElements(t *testing.T) {
	b := open(t, render(t, verdict.Run{Name: "busy", Verdict: verdict.Pass}, busy(100_000), nil), "#busy?event=99999")
	b.shows("#count", "100,000 of 100,000 events")
	b.shows("[aria-selected=true] .text", "updated status.message=99999")
	b.shows(".diff .removed", `- "99499"`)
	if elements := eval[int](b, `document.querySelectorAll("*").length`); elements > 500 {
		t.Errorf("the page has %d elements", elements)
	}
}

// BenchmarkPage compares a run of 100,000 events with one of a tenth of that.
func BenchmarkPage(b *testing.B) {
	var write, load, zoom [2]time.Duration
	for b.Loop() {
		for i, events := range []int{10_000, 100_000} {
			entries := busy(events)
			began := time.Now()
			dir := render(b, verdict.Run{Name: "busy", Verdict: verdict.Pass}, entries, nil)
			written := time.Now()
			page := open(b, dir, "")
			loaded := time.Now()
			page.press("+-+-+-+-+-")
			write[i], load[i], zoom[i] = write[i]+written.Sub(began), load[i]+loaded.Sub(written), zoom[i]+time.Since(loaded)/10
		}
	}
	for name, took := range map[string][2]time.Duration{"write": write, "load": load, "zoom": zoom} {
		b.ReportMetric(float64(took[1])/float64(took[0]), name+"-x")
		b.ReportMetric(took[1].Seconds()*1000/float64(b.N), name+"-ms")
	}
}
