// Package engine_test runs MySQL pods on a real container engine.
package engine_test

import (
	"os"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/e2e/internal/podman"
)

// removalLimit is for the engine to remove a container that has died, which podman starts a process for.
const removalLimit = 10 * time.Second

func TestMySQLPodsOnPodman(t *testing.T) {
	if os.Getenv("SEATRIAL_CONTAINERS") == "" {
		t.Skip("set SEATRIAL_CONTAINERS=1, or run `make test-containers`")
	}
	// What has to be built or installed cannot be in the engine's network.
	cli.Run(t, "tools", "install").Want(t, 0)
	for _, cgroups := range []podman.Cgroups{podman.CgroupsV1, podman.CgroupsV2} {
		t.Run(string(cgroups), func(t *testing.T) { podman.Run(t, cgroups, testEngine) })
	}
}

func testEngine(t *testing.T, engine *podman.Engine) {
	for _, scenario := range []struct{ name, path string }{
		{"the demo loses no write", "scenarios/mysql/failover-under-load.yaml"},
		{"every fault is felt", "e2e/testdata/handmade/safe/every-fault.yaml"},
		{"exec gives streams and status", "e2e/engine/testdata/exec.yaml"},
		{"an exit gives its status and log", "e2e/engine/testdata/exits.yaml"},
		{"a frozen server holds SIGTERM and takes SIGKILL", "e2e/engine/testdata/frozen.yaml"},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			g := NewWithT(t)
			outcome := onEngine(t, engine, scenario.path).Finish(t).Want(t, 0, "container MySQL", "1 passed")
			t.Log(outcome.Output)
			g.Expect(outcome.Report(t).Runs[0].Warnings).To(BeEmpty())
			g.Expect(engine.Remaining(t)).To(BeEmpty())
		})
	}

	t.Run("a container that cannot start is an error and is removed", func(t *testing.T) {
		onEngine(t, engine, "e2e/engine/testdata/cannot-start.yaml").Finish(t).Want(t, 3, "no-such-program", "not found")
		NewWithT(t).Expect(engine.Remaining(t)).To(BeEmpty())
	})

	t.Run("no container outlives a killed harness", func(t *testing.T) {
		g := NewWithT(t)
		running := onEngine(t, engine, "e2e/engine/testdata/stuck.yaml").Launch(t)
		running.Await(t, "sleep 4m")
		g.Expect(engine.Remaining(t)).To(HaveLen(2))
		g.Expect(running.Process.Signal(syscall.SIGKILL)).To(Succeed())
		running.End()
		g.Eventually(engine.Remaining, removalLimit, 100*time.Millisecond).WithArguments(t).Should(BeEmpty())
	})
}

func onEngine(t *testing.T, engine *podman.Engine, scenario string) *cli.Command {
	command := cli.New(t, "run", scenario, "--mysql", "container", "-v")
	command.Env = append(command.Env, engine.Env()...)
	return command
}
