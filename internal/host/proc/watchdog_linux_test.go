package proc_test

import (
	"bufio"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/procfs"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// startHarness returns a harness, its scratch directory, and the first numbers that its child prints.
func startHarness(t *testing.T, script string, count int) (*exec.Cmd, string, []int) {
	t.Setenv(proc.ScratchVariable, t.TempDir())
	harness := exec.CommandContext(t.Context(), must(os.Executable()))
	harness.Env = append(os.Environ(), harnessVariable+"="+script)
	harness.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output := bufio.NewReader(must(harness.StdoutPipe()))
	must(0, harness.Start())
	t.Cleanup(func() { _ = harness.Wait() })
	return harness, strings.TrimSpace(must(output.ReadString('\n'))), readNumbers(output, count)
}

func TestNothingOutlivesAHarnessWhoseGroupIsKilled(t *testing.T) {
	g := NewWithT(t)
	harness, scratch, children := startHarness(t, "mkdir -p a/b; touch a/b/c; chmod 0 a/b\n"+brood+"echo $$; wait", 6)
	g.Expect(syscall.Kill(children[0], syscall.SIGSTOP)).To(Succeed())
	g.Expect(statesOf(children)).To(HaveLen(6))

	g.Expect(syscall.Kill(-harness.Process.Pid, syscall.SIGKILL)).To(Succeed())
	g.Eventually(statesOf, 2*time.Second).WithArguments(children).Should(BeEmpty())
	g.Eventually(scratch).ShouldNot(BeAnExistingFile())
}

func TestScratchThatOutlivesTheWatchdogTooGoesWithTheNextStart(t *testing.T) {
	g := NewWithT(t)
	harness, abandoned, child := startHarness(t, "echo $$; exec sleep 600", 1)
	inUse, remove, err := proc.Scratch()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(abandoned).To(BeADirectory(), "its harness is alive")

	killed := 0
	for _, process := range must(procfs.AllProcs()) {
		stat, err := process.Stat()
		if words, _ := process.CmdLine(); err == nil && stat.PPID == harness.Process.Pid && slices.Contains(words, "seatrial-watchdog") {
			g.Expect(syscall.Kill(process.PID, syscall.SIGKILL)).To(Succeed())
			killed++
		}
	}
	g.Expect(killed).To(Equal(1))
	g.Expect(harness.Process.Kill()).To(Succeed())
	g.Expect(harness.Wait()).To(HaveOccurred())
	g.Expect(syscall.Kill(child[0], syscall.SIGKILL)).To(Succeed())
	g.Expect(abandoned).To(BeADirectory())

	_, removeNext, err := proc.Scratch()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(abandoned).NotTo(BeAnExistingFile())
	g.Expect(inUse).To(BeADirectory())
	g.Expect(removeNext()).To(Succeed())
	g.Expect(remove()).To(Succeed())
	g.Expect(os.ReadDir(os.Getenv(proc.ScratchVariable))).To(BeEmpty())
}
