package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
)

const bareHostVariable = "SEATRIAL_TEST_BARE_HOST"

// The test binary stands between the test and the command: it brings loopback up
// in the new network namespace, and gives up the right to do so.
func init() {
	if os.Getenv(bareHostVariable) == "" {
		return
	}
	runtime.LockOSThread()
	loopback, err := netlink.LinkByName("lo")
	if err == nil {
		err = errors.Join(netlink.LinkSetUp(loopback), unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))
	}
	if err == nil {
		err = syscall.Exec(os.Args[1], os.Args[1:], os.Environ())
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(99)
}

func TestTheDemoNeedsNoRootNoRouteAndNoKubeconfig(t *testing.T) {
	t.Parallel()
	mysqltest.Need(t)
	cli.Run(t, "tools", "install").Want(t, 0)
	home := cli.Files(t, "-- .kube/config --\nnot even YAML: [\n")
	opened := watchOpens(t, filepath.Join(home, ".kube", "config"))
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}

	const user = 4321
	command := cli.New(t, "run", "scenarios/mysql/failover-under-load.yaml")
	command.Path, command.Args = self, append([]string{self}, command.Args...)
	command.Env = append(command.Env, bareHostVariable+"=1", "HOME="+home, "XDG_CACHE_HOME="+cache, "KUBECONFIG="+filepath.Join(home, ".kube", "config"))
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
	}
	output, err := command.CombinedOutput()
	if command.ProcessState == nil || command.ProcessState.ExitCode() == 99 {
		t.Skipf("this host allows no user namespaces: %v %s", err, output)
	}
	outcome := cli.Outcome{Status: command.ProcessState.ExitCode(), Output: string(output), Out: command.Out}.Want(t, 0)
	if traffic := outcome.Report(t).Runs[0].Traffic; len(traffic) != 1 || traffic[0].Acknowledged == 0 || traffic[0].Lost != 0 || traffic[0].OutageSeconds == 0 {
		t.Errorf("traffic: %+v", traffic)
	}
	if opened() {
		t.Error("the user's kubeconfig was opened")
	}
	if _, err := os.ReadFile(filepath.Join(home, ".kube", "config")); err != nil || !opened() {
		t.Errorf("the watch misses an open: %v", err)
	}
}

// watchOpens returns a function that says whether the file has been opened since it last did.
func watchOpens(t *testing.T, path string) func() bool {
	t.Helper()
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Close(events) })
	if _, err := unix.InotifyAddWatch(events, path, unix.IN_OPEN); err != nil {
		t.Fatal(err)
	}
	return func() bool {
		n, _ := unix.Read(events, make([]byte, 4096))
		return n > 0
	}
}
