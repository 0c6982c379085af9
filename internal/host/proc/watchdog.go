package proc

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// The watchdog is a shell rather than a second copy of this program, which may be a
// test binary with initialisers of its own. It does what Pdeathsig cannot: that
// signal reaches no grandchild, and is sent when the forking thread ends.
//
//go:embed watchdog.sh
var watchdogScript string

var watchdog = guardian{harness: newHarnessNumber(), items: map[string]bool{}}

// guardian is the harness's side of the watchdog.
type guardian struct {
	// harness is the number with which all our marks begin.
	harness uint64

	mu    sync.Mutex
	pipe  *os.File
	shell *os.Process
	items map[string]bool
	marks uint64
}

// newMark returns the mark for one child. The watchdog is running by
// then, so on Linux the child is covered before its group has been reported.
func (g *guardian) newMark() (mark, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.marks++
	return mark(g.harness*marksPerHarness + g.marks%marksPerHarness), g.send("")
}

func (g *guardian) guardGroup(id int) error { return g.guard(strconv.Itoa(id)) }

func (g *guardian) forgetGroup(id int) { g.forget(strconv.Itoa(id)) }

func (g *guardian) guard(item string) error {
	if strings.Contains(item, "\n") {
		return fmt.Errorf("cannot guard %q: its name has a line break", item)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.send("+" + item); err != nil {
		return err
	}
	g.items[item] = true
	return nil
}

func (g *guardian) forget(item string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.items, item)
	// Without a watchdog there is nobody who has to forget.
	_ = g.send("-" + item)
}

// send writes a line to the watchdog, and replaces one that has been killed.
func (g *guardian) send(line string) error {
	if g.pipe != nil {
		if _, err := g.pipe.WriteString(line + "\n"); err == nil {
			return nil
		}
		g.pipe.Close()
		g.pipe = nil
		_ = g.shell.Kill()
		_, _ = g.shell.Wait()
	}
	if err := g.start(); err != nil {
		return fmt.Errorf("start the watchdog: %w", err)
	}
	var lines strings.Builder
	for item := range g.items {
		lines.WriteString("+" + item + "\n")
	}
	if _, err := g.pipe.WriteString(lines.String() + line + "\n"); err != nil {
		return fmt.Errorf("write to the watchdog: %w", err)
	}
	return nil
}

func (g *guardian) start() error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	// The script travels in the environment to keep the process list readable.
	cmd := exec.Command("/bin/sh", "-c", `eval "$script"`, "seatrial-watchdog", strconv.FormatUint(g.harness, 10))
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "LC_ALL=C", "script=" + watchdogScript}
	cmd.Dir = "/"
	cmd.Stdin = r
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		w.Close()
		return err
	}
	g.pipe, g.shell = w, cmd.Process
	return nil
}
