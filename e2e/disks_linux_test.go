package e2e_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/procfs"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runtime/disk"
)

const disks = "e2e/testdata/disks"

func needDisks(t *testing.T) {
	t.Helper()
	if err := disk.Check(networktest.Namespaces(t)); err != nil {
		t.Skipf("this host cannot have disks: %v", err)
	}
}

func TestEachDiskFaultTellsACarefulStoreFromACarelessOne(t *testing.T) {
	t.Parallel()
	needDisks(t)
	g := NewWithT(t)
	cli.Run(t, "run", disks+"/faults").Want(t, 0, "4 passed")
	reasons := map[string]string{
		"power-cut":  "has saved the value, and holds 'old'",
		"disk-full":  "has refused the value, and holds ''",
		"disk-slow":  "has refused the value, and holds 'new'",
		"disk-error": "has saved the value, and holds 'old'",
	}
	runs := cli.Run(t, "run", disks+"/faults", "--set", "defective=true").Want(t, 1).Report(t).Runs
	g.Expect(runs).To(HaveLen(len(reasons)))
	for _, run := range runs {
		g.Expect(run.Verdict).To(Equal(verdict.Fail))
		g.Expect(report.RunText(run, "")).To(ContainSubstring(reasons[run.Name]))
	}
}

func TestAContainersVolumesBehaveAsDisks(t *testing.T) {
	t.Parallel()
	needDisks(t)
	needContainers(t)
	cli.Run(t, "run", disks+"/files", "--tags", "!slow").Want(t, 0, "4 passed")
}

func TestThePodsOfANodeLosePowerWithIt(t *testing.T) {
	cli.Long(t)
	needDisks(t)
	needContainers(t)
	cli.Run(t, "run", disks+"/files/node.yaml").Want(t, 0, "1 passed")
}

func TestADiskFaultThatARunCannotHaveIsAnErrorWithTheRemedy(t *testing.T) {
	t.Parallel()
	cli.Run(t, "run", disks+"/faults", "--network", "loopback").
		Want(t, 3, "power-cut pod/store: this run's volumes cannot fail: it needs `network: namespaces`", "disk-full pod/store: this run's volumes cannot fail")
}

func TestMySQLLosesWritesInAPowerCutOnlyIfItDoesNotSync(t *testing.T) {
	cli.Long(t)
	needDisks(t)
	cli.Run(t, "run", disks+"/mysql").Want(t, 0, "4 passed")
	unsafe := cli.Run(t, "run", disks+"/mysql/power-cut.yaml", "--set", "flush=0").Want(t, 1, "traffic service/primary: lost ")
	NewWithT(t).Expect(unsafe.Report(t).Runs[0].Traffic[0].Lost).To(BeNumerically(">", 0))
}

const waitingForTheDisk = `
-- waiting.yaml --
` + header + `extends: $ROOT/` + disks + `/store.yaml
steps:
  - {disk-slow: pod/store, by: 1h}
  - run: kubectl exec store -- sh -c 'echo new > value'
    within: 4m
`

func TestNothingWaitsForTheDisksOfAKilledCommand(t *testing.T) {
	t.Parallel()
	needDisks(t)
	g, scratch := NewWithT(t), t.TempDir()
	command := cli.New(t, "run", cli.Files(t, waitingForTheDisk), "-v")
	command.Env = append(command.Env, "SEATRIAL_SCRATCH="+scratch)
	running := command.Launch(t)
	running.Await(t, "disk-slow")
	g.Eventually(func() bool {
		return slices.ContainsFunc(cli.Descendants(t, running.Process.Pid), waitsForFUSE)
	}, 30*time.Second).Should(BeTrue())
	g.Expect(os.ReadFile("/proc/self/mounts")).NotTo(ContainSubstring(scratch))
	children := cli.Descendants(t, running.Process.Pid)
	succeed(t, running.Process.Kill())
	running.End().Want(t, -1)
	g.Eventually(func() []string { return names(alive(children)) }, 5*time.Second).Should(BeEmpty())
	g.Eventually(func() ([]os.DirEntry, error) { return os.ReadDir(scratch) }, 5*time.Second).Should(BeEmpty())
}

func waitsForFUSE(process procfs.ProcStat) bool {
	where, _ := os.ReadFile(fmt.Sprintf("/proc/%d/wchan", process.PID))
	return string(where) == "request_wait_answer"
}
