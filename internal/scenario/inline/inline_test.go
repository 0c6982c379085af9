package inline_test

import (
	"runtime"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario/inline"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func TestDedentTakesOffOnlyTheCommonTabs(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "",
		"mark: a":                            "mark: a",
		"\n\t\t- mark: a\n\t\t  name: b\n\t": "\n- mark: a\n  name: b\n",
		"expect: pod\n\tcount: 1":            "expect: pod\ncount: 1",
		"\n\trun: |\n\t  a\n\n\t  \tb":       "\nrun: |\n  a\n\n  \tb",
	} {
		if got := inline.Dedent(text); got != want {
			t.Errorf("Dedent(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCallerIsTheLineOfTheTest(t *testing.T) {
	_, _, line, _ := runtime.Caller(0)
	if got, want := inline.Caller(), (source.Position{File: "inline_test.go", Line: line + 1}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
