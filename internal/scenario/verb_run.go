package scenario

import (
	"regexp"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Run is `run`.
type Run struct {
	// Command is the list as written, or a shell line as {"sh", "-c", line}.
	Command []string
	// Script says that it was written as a shell line.
	Script bool
	// Dir is the absolute working directory.
	Dir      string
	ExitCode int
	Stdout   *regexp.Regexp
	Within   time.Duration
}

var commandLine = form[[]string]{
	noun: "shell line, or list of text", schema: program.schema,
	unexpanded: func(line string) []string { return []string{"sh", "-c", line} },
	read: func(r *reader, n *yamlfile.Node) []string {
		if n.Kind == yamlfile.List {
			return program.read(r, n)
		}
		return []string{"sh", "-c", someText.read(r, n)}
	},
}

func (a *Run) keys(verb string) []key {
	return []key{
		commandLine.key(verb, &a.Command, "Runs a command, with `KUBECONFIG` set for the run and `kubectl` on `PATH`. A string is a script for `sh`, which [stops at the first command that fails](#scripts)."),
		exitCode.key("exitCode", &a.ExitCode, "The status with which it must exit.").or("0"),
		pattern.key("stdout", &a.Stdout, "What its standard output must contain."),
		dirKey(&a.Dir),
		withinKey(&a.Within),
	}
}

func (a *Run) validate(r *reader, n *yamlfile.Node) {
	a.Dir = r.workingDirectory(a.Dir, n.Get("run"))
	r.need(Input{Command: a.Command, Dir: a.Dir})
	a.Script = n.Get("run").Kind != yamlfile.List
}

func (a *Run) String() string {
	if len(a.Command) == 3 && a.Command[0] == "sh" && a.Command[1] == "-c" {
		return "run " + brief(a.Command[2])
	}
	return "run " + brief(strings.Join(a.Command, " "))
}

// Traits implements Action.
func (a *Run) Traits() Traits {
	return Traits{Effect: Drives, Timing: Waits}
}
