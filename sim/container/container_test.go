//go:build linux

package container

import (
	"bytes"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/system"
	"github.com/moby/moby/client"
	"github.com/onsi/gomega"
	"github.com/prometheus/procfs"
	"github.com/testcontainers/testcontainers-go/log"
	"go.uber.org/goleak"

	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/dockertest"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
)

// shared is the one engine that testcontainers can have in a process.
var shared *dockertest.Engine

func TestMain(m *testing.M) {
	log.SetDefault(log.NewNoopLogger())
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	shared = dockertest.Start()
	for _, pair := range shared.Env(home) {
		name, value, _ := strings.Cut(pair, "=")
		os.Setenv(name, value)
	}
	goleak.VerifyTestMain(closing{m, home})
}

type closing struct {
	*testing.M
	home string
}

func (c closing) Run() int {
	defer os.RemoveAll(c.home)
	defer shared.Close()
	return c.M.Run()
}

// newPod fails the test if it leaves a container behind.
func newPod(t *testing.T, args ...string) *mysqltest.Pod {
	t.Cleanup(func() {
		if left := shared.Remaining(); left > 0 {
			t.Errorf("%d containers are left", left)
		}
	})
	return mysqltest.NewPod(t, newEngine(), args...)
}

func processState(pid int) (string, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return "gone", nil
	}
	stat, err := process.Stat()
	return stat.Comm + " " + stat.State, err
}

func TestAContainerServesTakesEveryFaultAndKeepsItsVolume(t *testing.T) {
	g := gomega.NewWithT(t)
	pod := newPod(t, "--server-id=7", "--bind-address=0.0.0.0")
	pod.Mount("/docker-entrypoint-initdb.d", map[string]string{"1.sql": "CREATE DATABASE d; CREATE TABLE d.t (n INT);"})
	pod.Start().Expect(map[string]string{"SELECT @@server_id": "7", "SELECT @@bind_address": pod.Spec.BindIP.String()})
	g.Eventually(pod.Output).Should(gomega.ContainSubstring("ready for connections"))
	created := shared.Created()
	request := created[len(created)-1]
	g.Expect(request.User).To(gomega.Equal(fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid())))
	g.Expect(request.Labels).To(gomega.HaveKeyWithValue(podLabel, "test/db-0"))
	g.Expect(request.HostConfig.Mounts[1].ReadOnly).To(gomega.BeTrue())
	pod.SQL("INSERT INTO d.t VALUES (42)")

	var out, errs bytes.Buffer
	command := []string{"mysql", "-h127.0.0.1", "-p" + mysqltest.RootPassword, "-N"}
	code, err := pod.Exec(t.Context(), command, cri.Streams{In: strings.NewReader("SELECT n FROM d.t; nonsense;"), Out: &out, Err: &errs})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	if !strings.Contains(errs.String(), "not installed") {
		g.Expect(fmt.Sprint(code, " ", &out)).To(gomega.Equal("1 42\n"))
		g.Expect(errs.String()).To(gomega.ContainSubstring("ERROR 1064"))
	}

	for _, step := range []struct {
		do     func() error
		frozen bool
	}{{pod.Freeze, true}, {pod.Freeze, true}, {pod.Resume, false}, {pod.Resume, false}, {pod.Freeze, true}} {
		g.Expect(step.do()).To(gomega.Succeed())
		state, err := processState(pod.PID())
		g.Expect(state == "mysqld T", err).To(gomega.Equal(step.frozen), state)
	}
	g.Expect(pod.Kill()).To(gomega.Succeed())
	g.Expect(pod.AwaitExit()).To(gomega.Equal(137))
	for _, late := range []func() error{pod.Kill, pod.Terminate, pod.Freeze, pod.Resume} {
		g.Expect(late()).To(gomega.Succeed())
	}

	pod.Start().Expect(map[string]string{"SELECT n FROM d.t": "42"})
	g.Expect(pod.Terminate()).To(gomega.Succeed())
	g.Expect(pod.AwaitExit()).To(gomega.Equal(0))
	g.Expect(pod.Output()).NotTo(gomega.ContainSubstring("[Seatrial]"))
}

func TestAFrozenContainerTakesSIGTERMOnlyOnceItResumes(t *testing.T) {
	g := gomega.NewWithT(t)
	pod := newPod(t).Start()
	g.Expect(pod.Freeze()).To(gomega.Succeed())
	g.Expect(pod.Terminate()).To(gomega.Succeed())
	g.Expect(processState(pod.PID())).To(gomega.Equal("mysqld T"))
	g.Expect(pod.Resume()).To(gomega.Succeed())
	g.Expect(pod.AwaitExit()).To(gomega.Equal(0))
}

func TestTheEnginesOwnPauseDoesNotOutlastSIGTERM(t *testing.T) {
	g := gomega.NewWithT(t)
	pod := newPod(t).Start()
	c := pod.Container.(*container)
	g.Expect(c.docker.ContainerPause(t.Context(), c.id, client.ContainerPauseOptions{})).Error().NotTo(gomega.HaveOccurred())
	g.Eventually(processState).WithArguments(pod.PID()).Should(gomega.Equal("mysqld T"))
	g.Expect(pod.Terminate()).To(gomega.Succeed())
	g.Expect(pod.AwaitExit()).To(gomega.Equal(0))
}

func TestUnreadInputDoesNotCostAnExecItsResult(t *testing.T) {
	g := gomega.NewWithT(t)
	pod := newPod(t)
	pod.Start()
	for range 20 {
		code, err := pod.Exec(t.Context(), []string{"no-such-program"}, cri.Streams{In: strings.NewReader(strings.Repeat("unread", 5_000))})
		g.Expect(code, err).To(gomega.Equal(126))
	}
	g.Expect(pod.Kill()).To(gomega.Succeed())
	g.Expect(pod.AwaitExit()).To(gomega.Equal(137))
}

func TestAServerBehindAScriptIsGivenItsAddressAndDoesNotOutliveItsEngine(t *testing.T) {
	g := gomega.NewWithT(t)
	pod := newPod(t)
	pod.Spec.Command = []string{"sh", "-c", "exec docker-entrypoint.sh mysqld"}
	pod.Mount("/etc/mysql/conf.d", map[string]string{"a.cnf": "[mysqld]\nbind-address=0.0.0.0\nadmin-address=0.0.0.0"})
	address := pod.Spec.BindIP.String()
	pod.Start().Expect(map[string]string{"SELECT @@bind_address": address, "SELECT @@admin_address": address})

	shared.HangUp()
	g.Expect(pod.AwaitExit()).To(gomega.Equal(137))
	g.Expect(pod.Output()).To(gomega.ContainSubstring("lost the Docker engine"))
	g.Eventually(processState, 10*time.Second).WithArguments(pod.PID()).Should(gomega.Equal("gone"))
}

func TestAContainerThatExitsAtOnceStillGivesItsCodeAndItsOutput(t *testing.T) {
	g := gomega.NewWithT(t)
	pod := newPod(t)
	pod.Spec.Env = nil
	g.Expect(pod.Launch()).To(gomega.Succeed())
	g.Expect(pod.AwaitExit()).To(gomega.Equal(1))
	g.Expect(pod.Output()).To(gomega.ContainSubstring("MYSQL_ROOT_PASSWORD"))
}

func TestAContainerThatIsBeingRemovedTakesEveryFaultAndKeepsItsCode(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(*gomega.WithT, *mysqltest.Pod)
		code int
	}{
		"it exits before it is inspected": {func(g *gomega.WithT, pod *mysqltest.Pod) {
			pod.Spec.Env = nil
			g.Expect(pod.Launch()).To(gomega.Succeed())
		}, 1},
		"it exits later": {func(g *gomega.WithT, pod *mysqltest.Pod) {
			g.Expect(pod.Start().Terminate()).To(gomega.Succeed())
			g.Eventually(processState, time.Minute).WithArguments(pod.PID()).Should(gomega.Equal("gone"))
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			g, pod := gomega.NewWithT(t), newPod(t)
			release := shared.HoldRemovals()
			defer release()
			c.end(g, pod)
			for _, late := range []func() error{pod.Terminate, pod.Freeze, pod.Resume, pod.Kill} {
				g.Expect(late()).To(gomega.Succeed())
			}
			release()
			g.Expect(pod.AwaitExit()).To(gomega.Equal(c.code))
			g.Expect(pod.Output()).NotTo(gomega.ContainSubstring("[Seatrial]"))
		})
	}
}

func TestAContainerThatCannotStartIsAnErrorAndIsRemoved(t *testing.T) {
	for want, change := range map[string]func(*cri.Spec){
		"manifest for mysql:0 not found":  func(s *cri.Spec) { s.Image = "mysql:0" },
		"bind source path does not exist": func(s *cri.Spec) { s.Mounts[0].HostPath += "/missing" },
		"container start":                 func(s *cri.Spec) { s.Command = []string{"no-such-program"} },
		"not a loopback address":          func(s *cri.Spec) { s.BindIP = netip.Addr{} },
		"sets MYSQL_HOME":                 func(s *cri.Spec) { s.Command, s.Env = []string{"sh"}, []string{"MYSQL_HOME=/etc"} },
	} {
		t.Run(want, func(t *testing.T) {
			pod := newPod(t)
			change(&pod.Spec)
			gomega.NewWithT(t).Expect(pod.Launch()).To(gomega.MatchError(gomega.ContainSubstring(want)))
		})
	}
}

func TestAnEngineWhoseContainersCannotShareTheNetworkIsRefused(t *testing.T) {
	for want, change := range map[string]func(*system.Info){
		`(Docker Desktop) runs on "docker-desktop"`: func(i *system.Info) { i.Name, i.OperatingSystem = "docker-desktop", "Docker Desktop" },
		"is rootless":             func(i *system.Info) { i.SecurityOptions = []string{"name=seccomp,profile=builtin", "name=rootless"} },
		"runs windows containers": func(i *system.Info) { i.OSType = "windows" },
	} {
		t.Run(want, func(t *testing.T) {
			other := dockertest.New(t)
			other.Pretend(change)
			t.Setenv("DOCKER_HOST", other.Host())
			gomega.NewWithT(t).Expect(newEngine().await(t.Context())).To(gomega.MatchError(gomega.ContainSubstring(want)))
		})
	}
}

func TestNoOtherEngineIsTriedInPlaceOfTheOneThatIsNamed(t *testing.T) {
	g := gomega.NewWithT(t)
	// From here on testcontainers has an engine that it would fall back on.
	g.Expect(newEngine().await(t.Context())).To(gomega.Succeed())
	missing := "unix://" + t.TempDir() + "/missing.sock"
	t.Setenv("DOCKER_HOST", missing)
	g.Expect(newEngine().await(t.Context())).To(gomega.MatchError(gomega.ContainSubstring("DOCKER_HOST=" + missing + ": the Docker engine does not answer")))
}
