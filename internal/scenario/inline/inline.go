// Package inline reads YAML that is written inside a Go file.
package inline

import (
	"path/filepath"
	"runtime"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/source"
)

const module = "github.com/seatrial/seatrial/"

// Caller is the line of the user's code that has called into this module. It
// names the file as `go test` does, so that paths beside it are relative to the
// working directory.
func Caller() source.Position {
	var counters [32]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters[:])])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, module) || strings.HasSuffix(frame.File, "_test.go") {
			return source.Position{File: filepath.Base(frame.File), Line: frame.Line}
		}
	}
}

// Dedent takes off the tabs that indent a raw string with the code around it,
// since YAML allows none. Lines keep their numbers.
func Dedent(text string) string {
	lines := strings.Split(text, "\n")
	fewest := len(text)
	for _, line := range lines[1:] {
		if strings.TrimSpace(line) != "" {
			fewest = min(fewest, len(line)-len(strings.TrimLeft(line, "\t")))
		}
	}
	for i, line := range lines[1:] {
		if strings.TrimSpace(line) == "" {
			lines[i+1] = ""
		} else {
			lines[i+1] = line[fewest:]
		}
	}
	return strings.Join(lines, "\n")
}
