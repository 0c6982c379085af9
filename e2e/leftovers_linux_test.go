package e2e_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"github.com/prometheus/procfs"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
)

// stuck has a control plane, a controller that forks, starts a daemon and ignores SIGTERM, and a mysqld.
const stuck = daemonScripts + `-- stuck.yaml --
` + header + `controllers:
  stubborn: {command: [sh, -c, "trap '' TERM; ./daemon escaped; setsid sleep 600 & sleep 600"]}
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: db}
      spec:
        containers: [{name: mysql, image: "mysql:8.4", env: [{name: MYSQL_ROOT_PASSWORD, value: secret}]}]
  - {sql: pod/db, query: SELECT 1, within: 2m}
  - run: ./lives escaped
  - sleep: 4m
`

func TestNothingOutlivesTheCommand(t *testing.T) {
	t.Parallel()
	mysqltest.Need(t)
	for signal, status := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGINT: 130} {
		t.Run(signal.String(), func(t *testing.T) {
			g, scratch, dir := gomega.NewWithT(t), t.TempDir(), cli.Files(t, stuck)
			command := cli.New(t, "run", dir, "-v")
			command.Env = append(command.Env, "SEATRIAL_SCRATCH="+scratch)
			running := command.Launch(t)
			running.Await(t, "sleep 4m")
			children := cli.Descendants(t, running.Process.Pid)
			g.Expect(names(children)).To(gomega.ContainElements("kube-apiserver", "kube-controller", "mysqld", "sleep"))
			files := func() ([]string, error) { return filepath.Glob(filepath.Join(scratch, "*", "*", "*")) }
			g.Expect(files()).NotTo(gomega.BeEmpty())

			g.Expect(running.Process.Signal(signal)).To(gomega.Succeed())
			outcome := running.End().Want(t, status)
			g.Eventually(func() []string { return names(alive(children)) }, 2*time.Second).Should(gomega.BeEmpty())
			g.Eventually(func() bool { return daemonLives(t, dir, "escaped") }, 2*time.Second).Should(gomega.BeFalse())
			g.Eventually(files, 2*time.Second).Should(gomega.BeEmpty())
			if signal == syscall.SIGINT {
				g.Expect(outcome.Report(t).Interrupted).To(gomega.BeTrue())
			}
		})
	}
}

func TestAnAPIServerThatDiesUnbiddenIsAnError(t *testing.T) {
	t.Parallel()
	running := cli.New(t, "run", cli.Files(t, "-- idle.yaml --\n"+header+"steps: [{sleep: 4m}]\n"), "-v").Launch(t)
	running.Await(t, "sleep 4m")
	children := cli.Descendants(t, running.Process.Pid)
	server := children[slices.Index(names(children), "kube-apiserver")]
	if err := syscall.Kill(server.PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	running.End().Want(t, 3, "kube-apiserver")
	if left := names(alive(children)); slices.Contains(left, "kube-controller") {
		t.Errorf("still alive: %v", left)
	}
}

func TestPauseKeepsAFailedRunUp(t *testing.T) {
	t.Parallel()
	command := cli.New(t, "run", cli.Files(t, threeVerdicts), "--run", "a-passes", "--pause")
	keyboard, err := command.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	running := command.Launch(t)
	kubeconfig := running.Await(t, `KUBECONFIG=(.*)`)[1]
	kubectl, err := tools.Find(t.Context(), tools.Kubectl, tools.Options{})
	if err != nil {
		t.Fatal(err)
	}
	colour, err := exec.Command(kubectl, "--kubeconfig", kubeconfig, "--cache-dir", t.TempDir(), "get", "cm/a", "-o", "jsonpath={.data.colour}").CombinedOutput()
	if string(colour) != "red" {
		t.Errorf("kubectl printed %q (%v), want red", colour, err)
	}
	if _, err := io.WriteString(keyboard, "\n"); err != nil {
		t.Fatal(err)
	}
	running.End().Want(t, 1)
	if _, err := os.Stat(kubeconfig); err == nil {
		t.Errorf("%s is still there", kubeconfig)
	}
}

func alive(processes []procfs.ProcStat) []procfs.ProcStat {
	return slices.DeleteFunc(slices.Clone(processes), func(then procfs.ProcStat) bool {
		process, err := procfs.NewProc(then.PID)
		if err != nil {
			return true
		}
		now, err := process.Stat()
		return err != nil || now.Starttime != then.Starttime || now.State == "Z"
	})
}

func names(processes []procfs.ProcStat) []string {
	var names []string
	for _, process := range processes {
		names = append(names, process.Comm)
	}
	return names
}
