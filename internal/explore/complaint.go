package explore

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
)

// A controller's own log often names the error that it has dropped, or shows that a stub has let it down.

var (
	// complains finds the levels of the common loggers: zap, logrus, slog, klog and Python's.
	complains = regexp.MustCompile(`(?i:level"?[=:] ?"?(error|warn))|\b(ERROR|WARN|WARNING)\b|^[EW]\d{4} `)
	// varying finds the words in which two lines that say the same may differ.
	varying = regexp.MustCompile(`[\w.-]*\d[\w.-]*`)
	// clutter finds what tells a reader nothing.
	clutter = regexp.MustCompile(`"(ts|time|timestamp|logger|controller|controllerGroup|controllerKind|namespace|reconcileID|stacktrace)": ?("(\\.|[^"\\])*"|[\d.]+),? ?|^(time="?)?\d{4}-\d\d-\d\dT\S+\s+`)
)

// complaints holds the gist of each error and warning that the runs without a fault have logged.
type complaints map[string]bool

func (c complaints) learn(b *baseline) {
	for _, line := range complaintsIn(b.Logs, time.Time{}) {
		c[gist(line, b.Namespace)] = true
	}
}

// lastNew returns the last complaint that is none of those, or "". Any run may meet a conflict.
func (c complaints) lastNew(logs *logbook.Book, since time.Time, namespace string) (last string) {
	for _, line := range complaintsIn(logs, since) {
		if !c[gist(line, namespace)] && !routine.MatchString(line) {
			last = line
		}
	}
	return last
}

// tidy makes a line fit for a story. It must have been redacted, since a value that is cut is not recognised.
func tidy(line string) string {
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(clutter.ReplaceAllString(line, "")), " "))
}

func gist(line, namespace string) string {
	return varying.ReplaceAllString(strings.ReplaceAll(line, namespace, ""), "")
}

func complaintsIn(logs *logbook.Book, since time.Time) (lines []string) {
	for _, source := range logs.Sources() {
		if !history.Party(source).IsController() {
			continue
		}
		for _, line := range logbook.Texts(logs.Since(source, since)) {
			if complains.MatchString(line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
