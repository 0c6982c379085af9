package proc_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/procfs"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// running lists the living processes that have a word in their command line.
func running(word string) (pids []int) {
	for _, process := range must(procfs.AllProcs()) {
		if words, _ := process.CmdLine(); slices.Contains(words, word) {
			pids = append(pids, process.PID)
		}
	}
	return pids
}

func TestADaemonEndsWithAChildThatExitsAtOnce(t *testing.T) {
	g := NewWithT(t)
	// Each process has this word in its command line, from its fork to its end.
	word := "60." + strconv.Itoa(os.Getpid())
	var children sync.WaitGroup
	for _, script := range []string{
		`env -i setsid nohup sleep $0 &`,
		`env -i setsid -f sleep $0`,
		`exec env -i setsid -f setsid -f setsid -f sleep $0`,
		`( ( (env -i setsid sleep $0 <&- >&- 2>&- &) &) &)`,
	} {
		children.Go(func() {
			for range 20 {
				spec := shell(script)
				spec.Args = append(spec.Args, word)
				g.Expect(proc.Run(t.Context(), spec)).To(BeZero())
			}
		})
	}
	children.Wait()
	g.Expect(running(word)).To(BeEmpty())
}

func TestAChildHasItsMarkFromItsFirstInstructionAndIsNotTraced(t *testing.T) {
	g := NewWithT(t)
	marks := map[string]bool{}
	for range 50 {
		line := must(proc.Output(t.Context(), proc.Spec{Path: "grep", Args: []string{"-hE", "file locks|TracerPid", "/proc/self/limits", "/proc/self/status"}}))
		g.Expect(line).To(MatchRegexp(`^Max file locks +\d{19} .*\nTracerPid:\s0$`))
		marks[line] = true
	}
	g.Expect(marks).To(HaveLen(50))
}

func TestTheOtherChildrenOfThisProcessAreLeftAlone(t *testing.T) {
	g := NewWithT(t)
	const count = 20
	var others []int
	var starting sync.WaitGroup
	starting.Go(func() {
		for range count {
			other := exec.CommandContext(t.Context(), "sleep", "60")
			other.Env, other.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
			must(0, other.Start())
			t.Cleanup(func() { _ = other.Wait() })
			others = append(others, other.Process.Pid)
		}
	})
	var ours []*proc.Process
	for range count {
		ours = append(ours, must(proc.Start(shell("sleep 60"))))
	}
	starting.Wait()
	for _, p := range ours {
		p.Kill()
	}
	g.Expect(statesOf(others)).To(HaveLen(count))
}

func TestAProgramThatCannotBeTracedIsMarkedAsItRuns(t *testing.T) {
	g := NewWithT(t)
	spec := shell("read line; (env -i setsid sh -c 'echo $$; exec sleep 60' &); exec sleep 60")
	spec.Path = filepath.Join(t.TempDir(), "sh")
	g.Expect(os.WriteFile(spec.Path, must(os.ReadFile("/bin/sh")), 0o700)).To(Succeed())
	g.Expect(os.Chmod(spec.Path, 0o700|os.ModeSetuid)).To(Succeed())
	input, proceed, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer input.Close()
	output, sink, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer output.Close()
	spec.Stdin, spec.Stdout = input, sink
	p := must(proc.Start(spec))
	sink.Close()
	proceed.Close()
	daemon := readNumbers(bufio.NewReader(output), 1)
	p.Kill()
	g.Expect(statesOf(daemon)).To(BeEmpty())
}
