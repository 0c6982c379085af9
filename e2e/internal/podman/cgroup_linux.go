package podman

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
)

//go:embed sweep.sh
var sweepScript string

// Cgroups is a version of the kernel's control groups. The versions differ in
// what a signal does to a paused container, and a hybrid host has both.
type Cgroups string

// The versions.
const (
	CgroupsV1 Cgroups = "cgroups-v1"
	CgroupsV2 Cgroups = "cgroups-v2"
)

// controllers are the version 1 hierarchies that runc cannot do without. In the
// others a container stays where the test is, and so under the test's limits.
func (c Cgroups) controllers() []string {
	if c == CgroupsV1 {
		return []string{"devices", "freezer"}
	}
	return nil
}

// create makes a cgroup below the test's own in each hierarchy, and returns their
// directories. They go when the test ends, even by kill -9.
func (c Cgroups) create(t *testing.T) []string {
	t.Helper()
	var parents []string
	if c == CgroupsV2 {
		parents = append(parents, ownCgroup(t, "cgroup2", ""))
	}
	for _, controller := range c.controllers() {
		parents = append(parents, ownCgroup(t, "cgroup", controller))
	}
	var groups []string
	for _, parent := range parents {
		group := filepath.Join(parent, "seatrial-engine-"+rand.Text()[:8])
		if err := os.Mkdir(group, 0o755); err != nil {
			t.Skipf("the engine needs a cgroup of its own: %v", err)
		}
		sweepAfter(t, group)
		groups = append(groups, group)
	}
	return groups
}

// ownCgroup returns this process's directory in a hierarchy. That of version 2 has no controller's name.
func ownCgroup(t *testing.T, filesystem, controller string) string {
	t.Helper()
	self, err := procfs.Self()
	must(t, err)
	mounts, err := self.MountInfo()
	must(t, err)
	groups, err := self.Cgroups()
	must(t, err)
	mount := slices.IndexFunc(mounts, func(m *procfs.MountInfo) bool {
		_, has := m.SuperOptions[controller]
		return m.FSType == filesystem && m.Root == "/" && (has || controller == "")
	})
	group := slices.IndexFunc(groups, func(g procfs.Cgroup) bool {
		return slices.Contains(g.Controllers, controller) || controller == "" && g.HierarchyID == 0
	})
	if mount < 0 || group < 0 {
		t.Skipf("this host has no %s hierarchy %s", filesystem, controller)
	}
	return filepath.Join(mounts[mount].MountPoint, groups[group].Path)
}

// sweepAfter does without package proc, whose watchdog would kill the sweeper just when it is needed.
func sweepAfter(t *testing.T, group string) {
	t.Helper()
	var output bytes.Buffer
	sweeper := exec.Command("sh", "-c", sweepScript, "sweep", group)
	sweeper.Stderr, sweeper.SysProcAttr = &output, &syscall.SysProcAttr{Setsid: true}
	input, err := sweeper.StdinPipe()
	must(t, err)
	must(t, sweeper.Start())
	t.Cleanup(func() {
		input.Close()
		if err := sweeper.Wait(); err != nil {
			t.Errorf("remove the cgroup %s: %v\n%s", group, err, &output)
		}
	})
}
