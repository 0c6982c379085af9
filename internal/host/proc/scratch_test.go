package proc_test

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/seatrial/seatrial/internal/host/proc"
)

func TestScratchDirectoriesMadeAtOnceArePrivateAndSpareEachOther(t *testing.T) {
	t.Setenv(proc.ScratchVariable, t.TempDir())
	var group errgroup.Group
	for range 200 {
		group.Go(func() error {
			dir, remove, err := proc.Scratch()
			if err != nil {
				return err
			}
			if info, err := os.Stat(dir); err != nil || info.Mode() != fs.ModeDir|0o700 {
				return fmt.Errorf("%s is %v: %w", dir, info, err)
			}
			return remove()
		})
	}
	NewWithT(t).Expect(group.Wait()).To(Succeed())
}

func TestAScratchPlaceThatIsMissingNamesTheVariable(t *testing.T) {
	t.Setenv(proc.ScratchVariable, filepath.Join(t.TempDir(), "absent"))
	_, _, err := proc.Scratch()
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(proc.ScratchVariable)))
}

func TestPortsAreFreeAndNeverGivenTwice(t *testing.T) {
	g, given := NewWithT(t), map[int]bool{}
	// Among this many ports chosen by chance alone, two would almost surely be equal.
	for range 400 {
		port, release, err := proc.FreePort()
		g.Expect(err).NotTo(HaveOccurred())
		t.Cleanup(release)
		g.Expect(given[port]).To(BeFalse())
		given[port] = true
		g.Expect(must(net.Listen("tcp4", fmt.Sprint("127.0.0.1:", port))).Close()).To(Succeed())
	}
}
