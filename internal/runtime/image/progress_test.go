package image_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
)

// liveTerminal is a report.Terminal that believes it has a status line, and records that.
type liveTerminal struct {
	*report.Terminal
	statuses []string
}

func (*liveTerminal) Live() bool { return true }

func (l *liveTerminal) SetStatus(line string) {
	l.statuses = append(l.statuses, line)
	l.Terminal.SetStatus(line)
}

func TestAPipeGetsALineAtTheStartAndOneAtTheEndOfRealWork(t *testing.T) {
	g := isolate(t)
	from, out := image.Source{Archive: imagetest.Archive(t, saying("", "hello"))}, &syncBuffer{}
	terminal := report.NewTerminal(out, report.TerminalOptions{})
	defer terminal.Close()
	for range 2 {
		must(newStore(t, terminal).Get(t.Context(), "db", from))
	}
	g.Expect(out.String()).To(MatchRegexp(`^getting image db from \S+image.tar \(\d+ B\)\ngot image db \(5 B unpacked\) in \S+s\n$`))
}

func TestATerminalGetsABarThatGoesWithTheWork(t *testing.T) {
	g := isolate(t)
	out := &syncBuffer{}
	terminal := &liveTerminal{Terminal: report.NewTerminal(out, report.TerminalOptions{})}
	defer terminal.Close()
	must(newStore(t, terminal).Get(t.Context(), "db", image.Source{Archive: imagetest.Archive(t, saying("", "hello"))}))
	g.Expect(terminal.statuses[0]).To(MatchRegexp(`^0% \[\.{16}\] .* db$`))
	g.Expect(terminal.statuses[len(terminal.statuses)-2:]).To(HaveExactElements(MatchRegexp(`^100% \[={16}\] .* db$`), BeEmpty()))
	g.Expect(out.String()).To(HavePrefix("got image db"))
}
