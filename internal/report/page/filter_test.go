package page_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (b tab) filter(text string) {
	b.t.Helper()
	b.click("#filter")
	b.press(kb.Escape)
	b.click("#filter")
	b.press(text)
}

func TestAFilterFindsWhateverARowShows(t *testing.T) {
	b := open(t, stored(t), "#failover")
	for _, text := range []string{"role=primary", "labels[example.com/role]=primary", "2.000s", `"updated metadata"`, "updated -status"} {
		b.filter(text)
		b.shows(".event .text", "updated metadata.labels[example.com/role]=primary")
	}
}

func TestEscapeClearsTheFilterAndTheListAlike(t *testing.T) {
	b := open(t, stored(t), "#failover")
	b.filter("patch")
	b.shows("#count", "1 of 21 events")
	b.press(kb.Escape)
	b.shows("#count", "19 of 21 events")
	if text := eval[string](b, `document.getElementById("filter").value`); text != "" {
		t.Errorf("the box holds %q", text)
	}
}

func TestAnObjectsNameChoosesItAndItsRequestsAndNoLongerName(t *testing.T) {
	b := open(t, explored(t, crowded()), "")
	// The lanes of the scenario and of the controller come first.
	lanes := b.box("#lanes")
	b.do(chromedp.MouseClickXY(lanes.X+40, lanes.Y+eval[float64](b, "ROW * 2.5")))
	b.shows(".event .text", "created", "get services/db: 500 Internal Server Error (injected error)", "patch services/db: 200 OK")
	for _, name := range []string{"pod/db-2", "pods/db-2"} {
		b.filter(name)
		b.shows(".event .text", "created", "patch pods/db-2: 200 OK", "updated metadata.labels[example.com/role]=primary")
		b.shows("#unshown button", "reads 1")
	}
	b.filter("pod/db-1")
	b.shows(".event .text", "created", "patch pods/db-1: 200 OK")
	b.filter("pod/db-10")
	b.shows(".event .text", "created", "patch pods/db-10: 200 OK", "fault began: freeze pod/db-10")
}

func TestLongNamesAreCutSoThatTheyStillDiffer(t *testing.T) {
	b := openAt(t, explored(t, crowded()), "", 1280, 1100)
	b.filter("orders-cluste")
	eval[bool](b, `window.drawn = [], document.getElementById("lanes").getContext("2d").fillText = (text) => drawn.push(text), true`)
	b.press("r")
	for where, script := range map[string]string{"lanes": "drawn", "list": `[...document.querySelectorAll(".event .lane")].filter((e) => e.scrollWidth <= e.clientWidth).map((e) => e.textContent)`} {
		labels := eval[[]string](b, "%s", script)
		for _, mark := range []string{"-0", "-1", "east", "west"} {
			if !slices.ContainsFunc(labels, func(label string) bool { return strings.Contains(label, mark) }) {
				t.Errorf("no name in the %s has %q: %q", where, mark, labels)
			}
		}
	}
}
