package podman

import (
	_ "embed"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/vishvananda/netlink"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// isolatedVariable is set for the test's second run, the one in the namespaces.
const isolatedVariable = "SEATRIAL_TEST_ISOLATED"

//go:embed isolate.sh
var isolateScript string

// Run calls test with a running engine, in a second process that runs t alone.
// It skips, with the reason, where no engine can be had.
func Run(t *testing.T, cgroups Cgroups, test func(*testing.T, *Engine)) {
	t.Helper()
	if os.Getenv(isolatedVariable) == "" {
		requireHost(t)
		runIsolated(t, cgroups)
		return
	}
	loopback, err := netlink.LinkByName("lo")
	must(t, err)
	must(t, netlink.LinkSetUp(loopback))
	test(t, start(t))
}

func requireHost(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("the engine needs root")
	}
	for _, program := range append([]string{"podman", "runc", "unshare", "ldd"}, imagePrograms...) {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("the engine and its image need %s: %v", program, err)
		}
	}
	if output, err := exec.Command("unshare", "--cgroup", "--mount", "--net", "--ipc", "--pid", "--fork", "true").CombinedOutput(); err != nil {
		t.Skipf("the engine needs namespaces of its own: %v: %s", err, output)
	}
}

func runIsolated(t *testing.T, cgroups Cgroups) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	code, err := proc.Run(t.Context(), proc.Spec{
		Path: "sh", Args: []string{"-ec", isolateScript, "isolate", self, "-test.v", "-test.run", patternFor(t)},
		Env: append(os.Environ(),
			isolatedVariable+"=1", "TMPDIR=/var/tmp", "GOTMPDIR=/var/tmp", proc.ScratchVariable+"=/dev/shm",
			"cgroups="+strings.Join(cgroups.create(t), "\n"), "controllers="+strings.Join(cgroups.controllers(), " ")),
		Stdout: t.Output(), Stderr: t.Output(),
	})
	must(t, err)
	if code != 0 {
		t.Errorf("in its namespaces, the test exited with status %d", code)
	}
}

// patternFor selects t, and those of its subtests that this process was asked for.
func patternFor(t *testing.T) string {
	levels := strings.Split(t.Name(), "/")
	for i, name := range levels {
		levels[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	asked := strings.Split(flag.Lookup("test.run").Value.String(), "/")
	return strings.Join(append(levels, asked[min(len(levels), len(asked)):]...), "/")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
