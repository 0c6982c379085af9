package explore

import (
	"fmt"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/history/logbook"
)

func TestTheLastErrorThatNoBaselineLogsIsQuoted(t *testing.T) {
	logged := func(namespace, more string) *logbook.Book {
		var book logbook.Book
		fmt.Fprintln(book.Writer("controller/operator/0"), more)
		fmt.Fprintf(book.Writer("controller/operator/0"), "W0102 09:00:0%d main.go:7] %s/a is not ready yet\n", len(namespace), namespace)
		fmt.Fprintln(book.Writer("pod/a/main"), "ERROR of the application's in", namespace, len(more) > 0)
		return &book
	}
	usual, b := complaints{}, &baseline{}
	b.Namespace, b.Logs = "first", logged("first", "")
	usual.learn(b)
	for line, want := range map[string]string{
		`{"level":"error","ts":1.5,"msg":"cannot list","stacktrace":"a\n\"b\"","error":"refused"}`: `{"level":"error","msg":"cannot list","error":"refused"}`,
		"2026-01-02T09:00:00Z\tERROR\tcannot list":                                                 "ERROR cannot list",
		`time="2026-01-02T09:00:00Z" level=warning msg="postponed"`:                                `level=warning msg="postponed"`,
		"E0102 09:00:00.1 main.go:9] cannot list":                                                  "E0102 09:00:00.1 main.go:9] cannot list",
		"ERROR the object has been modified":                                                       "",
		`{"level":"info","msg":"no error"}`:                                                        "",
	} {
		if got := tidy(usual.lastNew(logged("another", line), time.Time{}, "another")); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
