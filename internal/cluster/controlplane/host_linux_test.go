package controlplane_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
)

func TestOnlyTheAPIServerListensForTCPAndOnlyOnLoopback(t *testing.T) {
	address := strings.TrimPrefix(planetest.Plane(t).Config().Host, "https://")
	NewWithT(t).Expect(planetest.Listeners(t)).To(ConsistOf(And(Equal(address), HavePrefix("127.0.0.1:"))))
}

// inOwnMounts runs a test again in a process that may mount file systems, and reports whether this is that process.
func inOwnMounts(t *testing.T) bool {
	if os.Getenv(ownMountsVariable) != "" {
		return true
	}
	again := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$", "-test.timeout=3m")
	again.Env = append(os.Environ(), ownMountsVariable+"=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := again.CombinedOutput()
	if again.ProcessState == nil || strings.Contains(string(output), noMounts) {
		t.Skipf("this host allows no user namespaces: %v", err)
	}
	if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

const noMounts = "cannot mount a small disk"

func onSmallDisk(t *testing.T, size string) controlplane.Options {
	o := options(t)
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size="+size); err != nil {
		t.Fatal(noMounts, err)
	}
	t.Cleanup(func() { NewWithT(t).Expect(syscall.Unmount(disk, syscall.MNT_DETACH)).To(Succeed()) })
	o.Dir = disk + "/plane"
	return o
}

func TestAFullDiskIsAnErrorThatSaysSo(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	g, ctx := NewWithT(t), t.Context()
	full := MatchError(And(ContainSubstring("no space left on device"), ContainSubstring("SEATRIAL_SCRATCH")))
	for _, size := range []string{"8k", "48k", "1m"} {
		g.Expect(controlplane.Start(ctx, onSmallDisk(t, size))).Error().To(full, size)
	}

	plane := must(controlplane.Start(ctx, onSmallDisk(t, "24m")))
	big := endpoints("default", "big")
	big.Annotations = map[string]string{"ballast": strings.Repeat("x", 200_000)}
	for i := 0; i < 1000 && plane.Put(ctx, big) == nil; i++ {
		continue
	}
	g.Eventually(plane.Done()).Should(BeClosed())
	g.Expect(plane.Err()).To(full)
	g.Expect(plane.Stop()).To(Succeed())
}
