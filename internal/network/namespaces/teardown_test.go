//go:build linux

package namespaces_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/namespaces"
	"github.com/seatrial/seatrial/internal/network/networktest"
)

var sleeper = []string{"/bin/sh", "-c", "echo ready; exec sleep 40"}

// straggler starts a program that has no parent, session or environment to be found by.
func straggler(out *os.File, program ...string) proc.Spec {
	return proc.Spec{
		Path: "/bin/sh", Args: append([]string{"-c", `(env -i setsid "$@" &); exec sleep 40 >&-`, "sh"}, program...),
		Env: []string{"PATH=" + os.Getenv("PATH")}, Stdout: out,
	}
}

// pipe ends once every process that has its writing end has.
func pipe(t *testing.T) (*bufio.Reader, *os.File) {
	r, w, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { r.Close() })
	must(t, r.SetReadDeadline(time.Now().Add(limit)))
	return bufio.NewReader(r), w
}

func awaitReady(t *testing.T, from *bufio.Reader) {
	t.Helper()
	if line, err := from.ReadString('\n'); line != "ready\n" {
		t.Fatalf("the straggler said %q, %v", line, err)
	}
}

func awaitEnd(t *testing.T, from *bufio.Reader) {
	t.Helper()
	if _, err := io.ReadAll(from); err != nil {
		t.Errorf("a process is left: %v", err)
	}
}

// eventually polls, for what another process's child does.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(began) > limit {
			t.Fatalf("it is not so that %s", what)
		}
	}
}

// holderOf returns the id of the process that holds the network with a scratch directory, or 0.
func holderOf(dir string) int {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); string(line) == "seatrial-network\x00"+dir+"\x00" {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			return pid
		}
	}
	return 0
}

// held lists a process's descriptors of a kind, such as socket or net.
func held(pid int, kind string) (targets []string) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, path := range paths {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, kind+":") && !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return targets
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func TestNoProcessOutlivesItsHostItsFabricOrItsNetwork(t *testing.T) {
	headless := role("headless")
	for name, program := range map[string][]string{"a daemon": sleeper, "one whose main thread has ended": append([]string{headless.Path}, headless.Args...)} {
		for _, closed := range []string{"host", "fabric", "network"} {
			t.Run(name+"/"+closed, func(t *testing.T) {
				n, dir := newNetwork(t)
				f := n.Open(network.Options{Dir: dir})
				// Without its network, a fabric reports an error.
				defer f.Close()
				host := attach(t, f, "a")
				said, w := pipe(t)
				process, err := host.Start(straggler(w, program...))
				must(t, errors.Join(err, w.Close()))
				awaitReady(t, said)
				must(t, map[string]func() error{"host": func() error { host.Close(); return f.Err() }, "fabric": f.Close, "network": n.Close}[closed]())
				awaitEnd(t, said)
				<-process.Done()
			})
		}
	}
}

// A namespace has no name, so it lasts only while a process, a descriptor or a socket holds it.
func TestCloseLeavesNoNamespaceSocketOrFile(t *testing.T) {
	n, dir := newNetwork(t)
	before := held(os.Getpid(), "socket")
	f := n.Open(network.Options{Dir: dir})
	a := attach(t, f, "a")
	output(t, a.Start, proc.Spec{Path: "/bin/true"})
	listener := listen(t, a, 80)
	publish(t, f, service, corev1.ProtocolTCP, at(a, 80))
	_, err := f.Impair(network.Fault{Parties: []history.Party{"a"}, Delay: time.Millisecond})
	must(t, err)
	_, err = f.Dial(t.Context(), "client", service)
	must(t, err)
	holder := holderOf(dir)
	if got := held(holder, "net"); len(got) < 3 {
		t.Fatalf("the holder has the namespaces %v, want a router and two hosts", got)
	}
	must(t, errors.Join(listener.Close(), f.Close()))
	eventually(t, "the holder has its line and nothing more", func() bool { return len(held(holder, "net")) == 0 && len(held(holder, "socket")) == 1 })
	eventually(t, "the run's sockets are closed", func() bool {
		return !slices.ContainsFunc(held(os.Getpid(), "socket"), func(s string) bool { return !slices.Contains(before, s) })
	})
	if _, err := f.Attach("late", nil); err == nil {
		t.Error("a closed fabric gave out an address")
	}
	must(t, n.Close())
	if holderOf(dir) != 0 || !isGone(dir) || !isGone(filepath.Dir(n.Tunnel())) {
		t.Error("the holder, its directory or the tunnel's is left")
	}
}

func TestNothingOutlivesAHarnessThatIsKilled(t *testing.T) {
	networktest.NeedNamespaces(t)
	said, w := pipe(t)
	spec := role("owner")
	owner := exec.CommandContext(t.Context(), spec.Path, spec.Args...)
	owner.Stdout = w
	_, err := owner.StdinPipe()
	must(t, errors.Join(err, owner.Start(), w.Close()))
	var dir, tunnel string
	_, err = fmt.Fscanln(said, &dir, &tunnel)
	must(t, err)
	awaitReady(t, said)
	must(t, owner.Process.Kill())
	_ = owner.Wait()
	awaitEnd(t, said)
	eventually(t, "the holder and the directories are gone", func() bool { return holderOf(dir) == 0 && isGone(dir) && isGone(filepath.Dir(tunnel)) })
}

func TestAProgramThatCannotStartLeavesNoZombie(t *testing.T) {
	a := attach(t, networktest.Namespaces(t), "a")
	if _, err := a.Start(proc.Spec{Path: filepath.Join(t.TempDir(), "missing")}); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %v, want no such file", err)
	}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		if stat, _ := os.ReadFile(path); strings.Contains(string(stat), fmt.Sprintf(") Z %d ", os.Getpid())) {
			t.Errorf("a zombie is left: %s", stat)
		}
	}
}

func TestTheDeathOfTheHolderIsAnErrorOfEveryCall(t *testing.T) {
	networktest.NeedNamespaces(t)
	dir := t.TempDir()
	n, err := namespaces.New(dir)
	must(t, err)
	f := n.Open(network.Options{Dir: dir})
	a := attach(t, f, "a")
	listen(t, a, 80)
	holder := holderOf(dir)
	if holder == 0 {
		t.Fatal("the network has no holder")
	}
	must(t, unix.Kill(holder, unix.SIGKILL))
	eventually(t, "the fabric reports an error", func() bool { return f.Err() != nil })
	frontends := []network.Frontend{{Address: service, Protocol: corev1.ProtocolTCP, Backends: []netip.AddrPort{at(a, 80)}}}
	_, listenErr := a.Listen()
	_, impairErr := f.Impair(network.Fault{Parties: []history.Party{"a"}})
	for i, err := range []error{f.Err(), listenErr, impairErr, f.Publish("s", frontends), f.Publish("s", frontends), f.Close(), n.Close()} {
		if err == nil || !strings.Contains(err.Error(), "signal: killed") {
			t.Errorf("call %d: got %v, want how the holder ended", i, err)
		}
	}
}

func TestARelativeScratchDirectoryIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	if n, err := namespaces.New(strings.TrimPrefix(t.TempDir(), "/")); err == nil {
		t.Errorf("the network started, and closed with %v", n.Close())
	}
}
