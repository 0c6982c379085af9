package cli

import (
	"bufio"
	"regexp"
	"strings"
	"testing"
)

// Running is a command that has been started.
type Running struct {
	*Command
	lines  *bufio.Scanner
	output strings.Builder
}

// Launch starts the command. It is killed when the test ends.
func (c *Command) Launch(t testing.TB) *Running {
	t.Helper()
	pipe, err := c.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	c.Stderr = c.Stdout
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	return &Running{Command: c, lines: bufio.NewScanner(pipe)}
}

// Await reads the output up to the next line that matches, and returns the match and its groups.
func (r *Running) Await(t testing.TB, pattern string) []string {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	for r.next() {
		if match := wanted.FindStringSubmatch(r.lines.Text()); match != nil {
			return match
		}
	}
	t.Fatalf("the command ended without printing /%s/:\n%s", pattern, r.output.String())
	return nil
}

// End waits until the command has ended.
func (r *Running) End() Outcome {
	for r.next() {
		continue
	}
	_ = r.Wait() // The status says it all.
	return Outcome{Status: r.ProcessState.ExitCode(), Output: r.output.String(), Out: r.Out}
}

func (r *Running) next() bool {
	more := r.lines.Scan()
	if more {
		r.output.WriteString(r.lines.Text() + "\n")
	}
	return more
}
