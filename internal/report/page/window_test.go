package page_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestAFindingOpensWithItsCommandAndWhatTheFaultHitInSight(t *testing.T) {
	b := openAt(t, explored(t, crowded()), "", 1280, 800)
	b.shows("#replay code", "seatrial run findings/found-0.yaml")
	for _, selector := range []string{"#replay code", "#hits .first", "#event-2", "#unshown button"} {
		b.inSight(selector)
	}
	b.shows("#event-2 .text, #unshown button", "reads 2", "get services/db: 500 Internal Server Error (injected error)")
	b.click("#unshown button")
	b.shows("#event-3 .text, #unshown button", "get services/db-primary: 200 OK")
	b.click("#hits .all")
	b.shows(".event .text", "get services/db: 500 Internal Server Error (injected error)", "list secrets: 500 Internal Server Error (injected error)")
}

// failureLineInSight looks for the line's colour in the lanes, at a point that nothing covers.
const failureLineInSight = `(() => {
	const lanes = document.getElementById("lanes"), box = lanes.getBoundingClientRect();
	const row = lanes.getContext("2d").getImageData(0, 1, lanes.width, 1).data;
	return [...Array(lanes.width).keys()].some((x) =>
		row.slice(4 * x, 4 * x + 4).join() === "198,43,43,255" && document.elementFromPoint(box.left + x, box.bottom - 10) === lanes);
})()`

func TestTheSelectedRowAndTheFailureLineAreInSightInAnyWindow(t *testing.T) {
	dir := explored(t, crowded())
	for _, size := range [][2]int64{{1280, 800}, {1000, 800}, {1000, 600}, {800, 700}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			b := openAt(t, dir, "", size[0], size[1])
			// The run fails at a read, which is of a hidden kind.
			for _, step := range [][2]string{{"f", "get pods/db-2: 200 OK"}, {"k", "updated metadata.labels[example.com/role]=primary"}} {
				b.press(step[0])
				b.shows("[aria-selected=true] .text", step[1])
				b.inSight("[aria-selected=true]")
				b.inSight("#detail h2")
				if !eval[bool](b, "%s", failureLineInSight) {
					t.Errorf("after %s, the failure line is not in sight", step[0])
				}
			}
		})
	}
}

func TestThePanelWorksAfterBackHasUndoneAZoom(t *testing.T) {
	b := open(t, stored(t), "#failover")
	b.do(chromedp.MouseClickXY(b.place(2, 4)))
	b.press("++")
	b.shows("#count", "3 of 21 events")
	b.back()
	b.shows("#count, #detail h2", "19 of 21 events", "pod/db-1")
	b.click(".request button")
	b.shows("#detail h2, [aria-selected=true] .lane", "controller/operator/0", "controller/operator/0")
	b.press("+")
	b.back()
	b.click("#detail [aria-label=Close]")
	b.shows("#detail, [aria-selected=true]")
}
