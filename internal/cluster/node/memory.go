package node

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
)

const (
	// Memory is looked at this often, or less where that would take more than one part in memoryDuty of a core.
	memoryPeriod, longestMemoryPeriod = 250 * time.Millisecond, 2 * time.Second
	memoryDuty                        = 100

	killedExitCode = 137
)

// memoryLimit is the container's own, or else its pod's; 0 for none.
func memoryLimit(pod *corev1.Pod, c *container) int64 {
	specs := pod.Spec.InitContainers
	if c.role == regular {
		specs = pod.Spec.Containers
	}
	limit := specs[c.index].Resources.Limits.Memory()
	if limit.IsZero() && pod.Spec.Resources != nil {
		limit = pod.Spec.Resources.Limits.Memory()
	}
	return limit.Value()
}

// limitMemory watches a container that has just started, if it has a limit and runs the
// program that the limit was chosen for. A rule's command and the local MySQL do not.
func (cs *podContainers) limitMemory(c *container) {
	i := c.running
	family, hasProcesses := i.Container.(cri.Family)
	ownProgram := i.runtime == podrule.Container || i.runtime == podrule.Process && !i.standsIn
	if !hasProcesses || !ownProgram || memoryLimit(cs.pod, c) <= 0 {
		return
	}
	cs.scope.goroutines.start(func() {
		for pause := memoryPeriod; ; {
			select {
			case <-i.Done():
				return
			case <-time.After(pause):
			}
			// The pod may have been resized.
			began, limit := time.Now(), memoryLimit(cs.object.Load(), c)
			// Processes are read one by one, so a fork or an exit meanwhile can swell one sum.
			if _, over := proc.MemoryOver(family.Processes(), limit); over && limit > 0 {
				if used, over := proc.MemoryOver(family.Processes(), limit); over {
					cs.scope.note("container %s of %s is out of memory: it holds %d KiB, and its limit is %d KiB", c.name, cs.party, used>>10, limit>>10)
					i.overLimit.Store(true)
					nudge(cs.wake)
					return
				}
			}
			pause = min(max(memoryDuty*time.Since(began), memoryPeriod), longestMemoryPeriod)
		}
	})
}

// oomKilled is valid once the instance has exited.
func (i *instance) oomKilled() bool {
	return i.overLimit.Load() && i.ExitCode() == killedExitCode || i.stub != nil && i.stub.OOMKilled()
}
