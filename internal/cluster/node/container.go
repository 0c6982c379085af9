package node

import (
	"io"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/runtime/backoff"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/probe"
	"github.com/seatrial/seatrial/internal/runtime/stub"
)

// The first restart is at once, as a kubelet's is. The rest of its back-off
// (10 s, doubling to 5 min, forgotten after 10 min) is here 40 times as fast.
var restartBackOff = backoff.Policy{First: 250 * time.Millisecond, Longest: 7500 * time.Millisecond, ResetAfter: 15 * time.Second}

type role int

const (
	initial role = iota
	sidecar
	regular
)

// container is one of a pod's containers, across its restarts.
type container struct {
	name string
	role role
	// index is its place in the pod's initContainers or containers, and position among both.
	index, position int

	// running is nil between starts. latest and previous are the last two starts.
	running, latest, previous *instance
	starts                    int32
	// tried is the image of the last attempt to start it, and refused says that the attempt failed.
	tried   string
	refused bool
	// state and lastState are as the pod's status shows them. An empty state is one that waits for its turn.
	state, lastState corev1.ContainerState
	// finished is set once it has exited and will not be restarted.
	finished bool
	// startedUp is set once any of its starts has got past its startup probe.
	startedUp    bool
	probesPassed *probe.Passed
	// pull is nil unless the last attempt failed for want of the image.
	pull *failedPull

	// failures counts those in a row, and notBefore is when the back-off for the last one ends.
	failures  int
	notBefore time.Time
}

// instance is one start of a container. The fields up to began never change.
type instance struct {
	cri.Container
	// stub is the Container again, if it is a stub.
	stub    *stub.Container
	runtime string
	// standsIn is set if a rule's command runs on the host, in the place of the image's.
	standsIn  bool
	id, image string
	spec      cri.Spec
	release   func()
	// input leads to its standard input; nil unless the container has `stdin`.
	input *io.PipeWriter
	// firstLine is where its output begins in the logbook.
	firstLine int
	began     time.Time

	// endLine is where its output ends; it is set before collected is closed.
	endLine   int
	collected chan struct{}

	// hook is the lifecycle hook that has yet to end. It may outlast the instance.
	hook *hook
	// started is set once it is past its postStart hook, unless that has failed.
	started, postStartFailed bool
	frozen                   bool
	// probes is nil until it has started, and if its probes do not run. unhealthy is the one that it is stopped for.
	probes    *probe.Watch
	unhealthy *probe.Failure
	// overLimit is shared: it is set once the instance holds more memory than it may.
	overLimit atomic.Bool

	// deadline is the end of its grace period, once it has been asked to stop.
	deadline, terminatedAt time.Time
	killed                 bool
	// replaced is set if it was asked to stop because its image changed.
	replaced bool
}

func (i *instance) stopping() bool { return !i.deadline.IsZero() }

// markStarted shows the latest start as running, unless it has exited already.
func (cs *podContainers) markStarted(c *container) {
	c.startedUp = c.startedUp || cs.spec(c).StartupProbe == nil
	if i := c.running; i != nil {
		i.started = true
		c.state = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(i.began)}}
		cs.startProbes(c)
	}
}

func (c *container) succeeded() bool { return c.finished && c.state.Terminated.ExitCode == 0 }

// wait shows that the container is not running, keeping its last exit in view.
func (c *container) wait(reason, message string) {
	if c.state.Terminated != nil {
		c.lastState = c.state
	}
	c.state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

// backOff makes the next start wait, the longer the more often it happens.
func (c *container) backOff() {
	c.notBefore = time.Now().Add(restartBackOff.Delay(c.failures))
	c.failures++
}

func (c *container) resetBackOff() { c.failures, c.notBefore = 0, time.Time{} }

// containersOf lists a pod's containers in the order in which they start.
func containersOf(pod *corev1.Pod) []*container {
	var all []*container
	for i, spec := range pod.Spec.InitContainers {
		c := &container{name: spec.Name, index: i, position: len(all), role: initial}
		if ptr.Deref(spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			c.role = sidecar
		}
		all = append(all, c)
	}
	for i, spec := range pod.Spec.Containers {
		all = append(all, &container{name: spec.Name, index: i, position: len(all), role: regular})
	}
	return all
}
