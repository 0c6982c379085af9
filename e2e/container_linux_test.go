package e2e_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/api/types/system"
	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/runtime/dockertest"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
)

// onEngine is seatrial with DOCKER_HOST naming the test's own engine.
func onEngine(t *testing.T, engine *dockertest.Engine, args ...string) *cli.Command {
	command := cli.New(t, args...)
	command.Env = append(command.Env, engine.Env(t.TempDir())...)
	return command
}

func TestTheDemoAndEveryFaultWorkInContainers(t *testing.T) {
	t.Parallel()
	mysqltest.Need(t)
	g, engine := NewWithT(t), dockertest.New(t)
	command := onEngine(t, engine, "run", demo, handmade+"/safe/every-fault.yaml", "--mysql", "auto", "--network", "loopback", "--jobs", "2")
	outcome := command.Finish(t).Want(t, 0, "container MySQL", "2 passed")
	g.Expect(outcome.Output).NotTo(ContainSubstring("testcontainers"))
	for _, run := range outcome.Report(t).Runs {
		g.Expect(run.MySQL).To(Equal("container"))
		g.Expect(run.Traffic[0].Acknowledged).To(BeNumerically(">", 0))
	}
	g.Expect(engine.Created()).To(HaveEach(HaveField("HostConfig.Mounts", ContainElement(HaveField("Target", "/etc/hosts")))))
	g.Expect(engine.Remaining()).To(BeZero())
}

const frozenServer = `
-- frozen.yaml --
` + header + `steps:
  - apply: $ROOT/` + handmade + `/servers.yaml
  - {expect: pod, condition: Ready, count: 2, within: 1m}
  - freeze: pod/db-0
  - sleep: 4m
`

func TestNoContainerOutlivesAKilledHarnessEvenWithoutTheReaper(t *testing.T) {
	t.Parallel()
	mysqltest.Need(t)
	g, engine := NewWithT(t), dockertest.New(t)
	command := onEngine(t, engine, "run", cli.Files(t, frozenServer), "--mysql", "container", "-v")
	command.Env = append(command.Env, "TESTCONTAINERS_RYUK_DISABLED=true")
	running := command.Launch(t)
	running.Await(t, "sleep 4m")
	g.Expect(engine.Remaining()).To(Equal(2))
	g.Expect(running.Process.Signal(syscall.SIGKILL)).To(Succeed())
	running.End()
	g.Eventually(engine.Remaining, 2*time.Second).Should(BeZero())
}

func TestAnEngineThatDoesNotSuitLeavesAutoWithALocalServerAndContainerWithTheReason(t *testing.T) {
	t.Parallel()
	mysqltest.Need(t)
	engine := dockertest.New(t)
	engine.Pretend(func(info *system.Info) { info.SecurityOptions = []string{"name=rootless"} })
	scenario := cli.Files(t, "-- ready.yaml --\n"+header+"steps: [{apply: $ROOT/"+handmade+"/servers.yaml}, {expect: pod, condition: Ready, within: 1m}]\n")
	onEngine(t, engine, "run", scenario, "--mysql", "auto").Finish(t).Want(t, 0, "local MySQL")
	onEngine(t, engine, "run", scenario, "--mysql", "container").Finish(t).Want(t, 3, "the Docker engine is rootless", "--mysql local")
	NewWithT(t).Expect(engine.Created()).To(BeEmpty())
}
