package proc_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/procfs"

	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/host/proc"
)

// brood prints the IDs of five processes, of which none ends by itself or for
// SIGTERM: a plain child, one in a session of its own, one that has dropped its
// environment too, one whose parent has gone, and one that has done all three.
const brood = `trap '' TERM
sleep 600 & echo $!
setsid sh -c 'echo $$; exec sleep 600' &
setsid env -i sh -c 'echo $$; exec sleep 600' &
(setsid sh -c 'echo $$; exec sleep 600' &)
(env -i setsid nohup sh -c 'echo $$; exec sleep 600' &)
`

func shell(script string) proc.Spec {
	return proc.Spec{Path: "/bin/sh", Args: []string{"-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}}
}

// start runs a script, and returns the first numbers that it prints.
func start(t *testing.T, spec proc.Spec, count int) (*proc.Process, []int) {
	r, w, err := os.Pipe()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	defer r.Close()
	spec.Stdout = w
	p := must(proc.Start(spec))
	t.Cleanup(p.Kill)
	w.Close()
	return p, readNumbers(bufio.NewReader(r), count)
}

func readNumbers(r *bufio.Reader, count int) (numbers []int) {
	for range count {
		numbers = append(numbers, must(strconv.Atoi(strings.TrimSpace(must(r.ReadString('\n'))))))
	}
	return numbers
}

// statesOf gives the kernel's letter for each of the processes that lives.
func statesOf(pids []int) (states []string) {
	for _, pid := range pids {
		if process, err := procfs.NewProc(pid); err == nil {
			if stat, err := process.Stat(); err == nil && stat.State != "Z" && stat.State != "X" {
				states = append(states, stat.State)
			}
		}
	}
	return states
}

func TestKillReachesEveryDescendant(t *testing.T) {
	g := NewWithT(t)
	p, children := start(t, shell(brood+"wait"), 5)
	bystander, _ := start(t, shell("sleep 600"), 0)
	g.Expect(statesOf(children)).To(HaveLen(5))
	p.Kill()
	g.Expect(statesOf(children)).To(BeEmpty())
	g.Expect(p.ExitCode()).To(Equal(137))
	g.Expect(statesOf([]int{bystander.PID()})).To(HaveLen(1))
}

func TestKillOutrunsAProcessThatKeepsForking(t *testing.T) {
	g, book := NewWithT(t), &logbook.Book{}
	spec := shell(`i=0; while [ $i -lt 300 ]; do i=$((i+1)); setsid sh -c 'echo $$; exec sleep 60' & done; wait`)
	spec.Stdout = book.Writer("out")
	p := must(proc.Start(spec))
	g.Eventually(func() []logbook.Line { return book.Tail("out", 10) }).Should(HaveLen(10))
	p.Kill()
	var children []int
	for _, line := range book.Since("out", time.Time{}) {
		children = append(children, must(strconv.Atoi(line.Text)))
	}
	g.Expect(statesOf(children)).To(BeEmpty())
}

func TestDescendantsEndWithAChildThatExits(t *testing.T) {
	g := NewWithT(t)
	input, leave := io.Pipe()
	spec := shell(`sleep 600 & echo $!; setsid sh -c 'echo $$; exec sleep 600' & read line; exit 7`)
	spec.Stdin = input
	p, children := start(t, spec, 2)
	leave.Close()
	g.Expect(p.ExitCode()).To(Equal(7))
	g.Expect(statesOf(children)).To(BeEmpty())
}

func TestStopKillsOnlyWhatOutlastsItsGrace(t *testing.T) {
	g := NewWithT(t)
	stubborn, _ := start(t, shell("trap '' TERM; echo 1; sleep 600"), 1)
	stubborn.Stop(50 * time.Millisecond)
	g.Expect(stubborn.ExitCode()).To(Equal(137))

	polite, _ := start(t, shell("trap 'exit 5' TERM; sleep 600 & echo 1; wait"), 1)
	polite.Freeze()
	polite.Stop(time.Hour)
	g.Expect(polite.ExitCode()).To(Equal(5))
}

func TestFreezeAndResumeReachEveryDescendant(t *testing.T) {
	g := NewWithT(t)
	p, children := start(t, shell(brood+"wait"), 5)
	p.Freeze()
	g.Eventually(statesOf).WithArguments(children).Should(Equal([]string{"T", "T", "T", "T", "T"}))
	p.Resume()
	g.Expect(statesOf(children)).To(And(HaveLen(5), Not(ContainElement("T"))))
}

func TestAFloodOfOutputIsBoundedAndDoesNotHoldUpAKill(t *testing.T) {
	g, book := NewWithT(t), &logbook.Book{}
	spec := shell("yes " + strings.Repeat("y", 200))
	spec.Stdout = book.Writer("out")
	p := must(proc.Start(spec))
	g.Eventually(book.Dropped).WithArguments("out").Should(BeNumerically(">", 50_000))
	p.Kill()
	g.Expect(len(book.Since("out", time.Time{})) * 200).To(BeNumerically("<", 4<<20))
}

func TestOutputQuotesAFailureAndInheritsNothing(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("PRIVATE", "leaked")
	_, err := proc.Output(t.Context(), shell(`echo "out$PRIVATE"; printf err >&2; exit 3`))
	g.Expect(err).To(MatchError("sh exited with status 3:\nout\nerr"))

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = proc.Output(ctx, shell("sleep 600"))
	g.Expect(err).To(MatchError(context.DeadlineExceeded))
	g.Expect(proc.Start(proc.Spec{Path: "/absent"})).Error().To(MatchError(And(HavePrefix("start /absent"), ContainSubstring("no such file"))))
}
