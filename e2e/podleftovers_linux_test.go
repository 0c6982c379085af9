package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/procfs"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

func TestNothingOfAContainerOutlivesAKilledCommand(t *testing.T) {
	t.Parallel()
	host := newPodHost(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, moment := range []struct {
		name, step string
		within     time.Duration
	}{
		{"unpacking", ": apply", 50 * time.Millisecond},
		{"starting", ": expect pod($|[^/])", 100 * time.Millisecond},
		{"restarting", ": kill", 30 * time.Millisecond},
		{"frozen", ": sleep 4m", time.Millisecond},
	} {
		delay := time.Duration(random.Int64N(int64(moment.within)))
		t.Run(moment.name, func(t *testing.T) {
			g, scratch := NewWithT(t), t.TempDir()
			command := host.command(t, "run", "starting.yaml", "-v")
			command.Env = append(command.Env, "SEATRIAL_SCRATCH="+scratch)
			running := command.Launch(t)
			running.Await(t, ": run until")
			namespace := userNamespaceOf(t, cli.Descendants(t, running.Process.Pid))
			dirs := scratchDirsOf(t, running.Process.Pid)
			g.Expect(usersOf(namespace, scratch)).NotTo(BeEmpty())
			succeed(t, os.WriteFile(filepath.Join(host.dir, "proceed"), nil, 0o644))
			defer os.Remove(filepath.Join(host.dir, "proceed"))

			running.Await(t, moment.step)
			time.Sleep(delay)
			children := cli.Descendants(t, running.Process.Pid)
			succeed(t, running.Process.Kill())
			running.End().Want(t, -1)
			g.Eventually(func() []string {
				existing := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { _, err := os.Lstat(dir); return err != nil })
				return slices.Concat(names(alive(children)), usersOf(namespace, scratch), existing)
			}, 2*time.Second).Should(BeEmpty())
			g.Expect(os.ReadDir(scratch)).To(BeEmpty())
		})
	}
}

// userNamespaceOf finds the namespace that is not ours. It is held open, so that no other gets its number.
func userNamespaceOf(t *testing.T, processes []procfs.ProcStat) string {
	t.Helper()
	ours, err := os.Readlink("/proc/self/ns/user")
	succeed(t, err)
	for _, process := range processes {
		link := fmt.Sprintf("/proc/%d/ns/user", process.PID)
		if theirs, err := os.Readlink(link); err == nil && theirs != ours {
			file, err := os.Open(link)
			succeed(t, err)
			t.Cleanup(func() { file.Close() })
			return theirs
		}
	}
	t.Fatalf("none of %v has a user namespace", names(processes))
	return ""
}

// scratchDirsOf goes by the locks that a process holds on its scratch directories.
func scratchDirsOf(t *testing.T, pid int) []string {
	t.Helper()
	process, err := procfs.NewProc(pid)
	succeed(t, err)
	files, err := process.FileDescriptorTargets()
	succeed(t, err)
	return slices.DeleteFunc(files, func(file string) bool { return !strings.HasPrefix(filepath.Base(file), "seatrial-scratch-") })
}

// usersOf lists the processes that are in a user namespace or see a mount from a
// directory. With the last of them, the kernel drops the namespaces and the mounts.
func usersOf(namespace, dir string) (users []string) {
	all, _ := procfs.AllProcs()
	for _, process := range all {
		theirs, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/user", process.PID))
		mounts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", process.PID))
		if stat, err := process.Stat(); err == nil && stat.State != "Z" && (theirs == namespace || strings.Contains(string(mounts), dir)) {
			users = append(users, fmt.Sprintf("%s (%d, %s)", stat.Comm, stat.PID, stat.State))
		}
	}
	return users
}
