package logbook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/history/logbook"
)

func texts(book *logbook.Book, source string) []string {
	return logbook.Texts(book.Since(source, time.Time{}))
}

func TestLinesDoNotDependOnHowWritesAreCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching(`[^\r\n]{0,20}`), 1, 10).Draw(t, "lines")
		text := strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "break")) + "\n"
		book := &logbook.Book{}
		for w := book.Writer("s"); text != ""; {
			n := rapid.IntRange(1, len(text)).Draw(t, "cut")
			fmt.Fprint(w, text[:n])
			text = text[n:]
		}
		NewWithT(t).Expect(texts(book, "s")).To(Equal(lines))
	})
}

func TestAnEndlessLineIsBrokenAndALastOneIsFlushed(t *testing.T) {
	g, book := NewWithT(t), &logbook.Book{}
	w := book.Writer("s")
	fmt.Fprint(w, strings.Repeat("x", 128<<10+3))
	g.Expect(texts(book, "s")).To(HaveExactElements(HaveLen(64<<10), HaveLen(64<<10)))
	w.Flush()
	w.Flush()
	g.Expect(texts(book, "s")[2:]).To(Equal([]string{"xxx"}))
}

func TestABookOfWhatCameBeforeDoesNotGrow(t *testing.T) {
	g, book := NewWithT(t), &logbook.Book{}
	fmt.Fprintln(book.Writer("s"), "early")
	at := book.Tail("s", 1)[0].At
	earlier := book.Before(at.Add(time.Hour))
	fmt.Fprintln(book.Writer("s"), "late")
	g.Expect(texts(earlier, "s")).To(Equal([]string{"early"}))
	g.Expect(book.Before(at).Sources()).To(BeEmpty())
}

func TestAFloodCostsItsOwnOldestLinesAndKeepsTheNumbering(t *testing.T) {
	g, book := NewWithT(t), &logbook.Book{}
	fmt.Fprintln(book.Writer("quiet"), "only")
	const written = 100_000
	for i, w := 0, book.Writer("loud"); i < written; i++ {
		fmt.Fprintf(w, "%050d\n", i)
	}
	dropped := book.Dropped("loud")
	lines, next, grown := book.Follow("loud", 0)
	g.Expect(dropped).To(BeNumerically(">", 0))
	g.Expect([]int{len(lines), next}).To(Equal([]int{written - dropped, written}))
	g.Expect(lines[0].Text).To(Equal(fmt.Sprintf("%050d", dropped)))
	g.Expect(texts(book, "quiet")).To(Equal([]string{"only"}))

	g.Expect(grown).NotTo(BeClosed())
	fmt.Fprintln(book.Writer("loud"), "more")
	g.Expect(grown).To(BeClosed())
	lines, _, _ = book.Follow("loud", next)
	g.Expect(logbook.Texts(lines)).To(Equal([]string{"more"}))

	dir := t.TempDir()
	g.Expect(book.Save(dir, nil)).To(Succeed())
	saved, err := os.ReadFile(filepath.Join(dir, "loud.log"))
	g.Expect(string(saved[:100]), err).To(ContainSubstring("earlier lines were not kept"))
}

func TestSinceAndTailChooseTheEnd(t *testing.T) {
	g, book := NewWithT(t), &logbook.Book{}
	fmt.Fprint(book.Writer("s"), "a\nb\n")
	time.Sleep(time.Millisecond)
	mark := time.Now()
	fmt.Fprint(book.Writer("s"), "c\n")
	g.Expect(logbook.Texts(book.Since("s", mark))).To(Equal([]string{"c"}))
	g.Expect(logbook.Quote(book.Tail("s", 2))).To(Equal("\n  b\n  c"))
	g.Expect(book.Tail("s", 9)).To(HaveLen(3))
	g.Expect(logbook.Quote(book.Tail("absent", 9))).To(Equal("\n  (no output)"))
}

func TestASavedBookLoadsAgainRedacted(t *testing.T) {
	g, book, dir := NewWithT(t), &logbook.Book{}, filepath.Join(t.TempDir(), "logs")
	for _, source := range []string{"pod/db-0/mysql", "pod/db_0/mysql", "pod_db/0/mysql", "../outside"} {
		fmt.Fprintf(book.Writer(source), "%s says hunter2\n\n", source)
	}
	g.Expect(book.Save(dir, strings.NewReplacer("hunter2", "***").Replace)).To(Succeed())
	loaded, err := logbook.Load(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(loaded.Sources()).To(Equal(book.Sources()))
	for _, source := range book.Sources() {
		g.Expect(texts(loaded, source)).To(Equal([]string{source + " says ***", ""}))
		g.Expect(loaded.Tail(source, 1)[0].At).To(BeTemporally("==", book.Tail(source, 1)[0].At))
	}

	g.Expect(os.WriteFile(filepath.Join(dir, "edited.log"), []byte("no time\n"), 0o644)).To(Succeed())
	g.Expect(logbook.Load(dir)).Error().To(MatchError(HaveSuffix("edited.log:1: the line does not begin with a time")))
}
