//go:build linux

package container

import (
	"fmt"
	"os"
	"testing"

	"github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/host/proc"
)

func TestFreezingReachesAServerBehindTwoShells(t *testing.T) {
	g := gomega.NewWithT(t)
	output, input, err := os.Pipe()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer output.Close()
	defer input.Close()
	shell, err := proc.Start(proc.Spec{
		Path: "sh", Args: []string{"-c", `sh -c 'sleep 600 & echo $$ $!; wait' & wait`},
		Env: []string{"PATH=" + os.Getenv("PATH")}, Stdout: input,
	})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer shell.Kill()
	var child, grandchild int
	g.Expect(fmt.Fscan(output, &child, &grandchild)).To(gomega.Equal(2))

	var tree processTree
	tree.root, err = os.FindProcess(shell.PID())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	states := func() (all []string) {
		for _, pid := range []int{shell.PID(), child, grandchild} {
			state, err := processState(pid)
			g.Expect(err).NotTo(gomega.HaveOccurred())
			all = append(all, state)
		}
		return all
	}
	g.Expect(tree.freeze()).To(gomega.Succeed())
	g.Expect(states()).To(gomega.HaveEach(gomega.HaveSuffix(" T")))
	g.Expect(tree.resume()).To(gomega.Succeed())
	g.Expect(states()).To(gomega.HaveEach(gomega.MatchRegexp(" [RSD]$")))
}
