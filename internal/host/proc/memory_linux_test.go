package proc_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/proc"
)

const mebibyte = 1 << 20

func TestPagesThatForksShareCountOnce(t *testing.T) {
	g := NewWithT(t)
	const script = `held=$(head -c 8000000 /dev/zero | tr '\0' x); for i in 1 2 3 4 5 6 7 8 9; do { sleep 600; :; } & done; wait`
	p := must(proc.Start(proc.Spec{Path: "/bin/sh", Args: []string{"-c", script}, Env: os.Environ()}))
	defer p.Kill()
	g.Eventually(p.Members).Should(HaveLen(19))
	used, over := proc.MemoryOver(p.Members(), 4*mebibyte)
	g.Expect(over).To(BeTrue())
	g.Expect(used).To(BeNumerically("<", 50*mebibyte))
	_, over = proc.MemoryOver(p.Members(), 50*mebibyte)
	g.Expect(over).To(BeFalse())
}

func TestSharedMemoryCountsAndAFilesPagesDoNot(t *testing.T) {
	g := NewWithT(t)
	const size = 64 * mebibyte
	self := []int{os.Getpid()}
	before, _ := proc.MemoryOver(self, 0)
	overWith := func(fd, flags int) bool {
		pages := must(unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|flags))
		defer func() { g.Expect(unix.Munmap(pages)).To(Succeed()) }()
		for page := range slices.Chunk(pages, os.Getpagesize()) {
			page[0] = 1
		}
		_, over := proc.MemoryOver(self, before+size/2)
		return over
	}
	// A scratch directory is in a tmpfs, if there is room.
	dir, remove, err := proc.Scratch()
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(remove()).To(Succeed()) }()
	file := must(os.Create(filepath.Join(dir, "data")))
	defer file.Close()
	g.Expect(file.Truncate(size)).To(Succeed())
	g.Expect(overWith(int(file.Fd()), 0)).To(BeFalse())
	g.Expect(overWith(-1, unix.MAP_ANONYMOUS)).To(BeTrue())
}
