package node

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/runtime/backoff"
	"github.com/seatrial/seatrial/internal/runtime/cri"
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
	// index is its place in the pod's initContainers or containers.
	index int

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
	wasReady bool

	// failures counts those in a row, and notBefore is when the back-off for the last one ends.
	failures  int
	notBefore time.Time
}

// instance is one start of a container. The fields up to began never change.
type instance struct {
	cri.Container
	// stub is the Container again, if it is a stub.
	stub      *stub.Container
	runtime   string
	id, image string
	spec      cri.Spec
	release   func()
	// firstLine is where its output begins in the logbook.
	firstLine int
	began     time.Time

	// endLine is where its output ends; it is set before collected is closed.
	endLine   int
	collected chan struct{}

	// terminateAt and killAt are set once it has been asked to stop.
	terminateAt, killAt time.Time
	terminated, killed  bool
	// replaced is set if it was asked to stop because its image changed.
	replaced bool
}

func (i *instance) stopping() bool { return !i.killAt.IsZero() }

func (c *container) succeeded() bool { return c.finished && c.state.Terminated.ExitCode == 0 }

// wait shows that the container is not running, keeping its last exit in view.
func (c *container) wait(reason, message string) {
	if c.state.Terminated != nil {
		c.lastState = c.state
	}
	c.state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

// penalise makes the next start wait, the longer the more often it happens.
func (c *container) penalise() {
	c.notBefore = time.Now().Add(restartBackOff.Delay(c.failures))
	c.failures++
}

func (c *container) resetBackOff() { c.failures, c.notBefore = 0, time.Time{} }

func (w *worker) spec(c *container) *corev1.Container {
	if c.role == regular {
		return &w.pod.Spec.Containers[c.index]
	}
	return &w.pod.Spec.InitContainers[c.index]
}

// stop terminates a running container once it has slept for its preStop hook, and
// kills it once its time is up. It reports whether it did either.
func (w *worker) stop(c *container, deadline time.Time) bool {
	i := c.running
	if !i.stopping() {
		i.terminateAt, i.killAt = time.Now().Add(preStopSleep(w.spec(c))), deadline
	} else if deadline.Before(i.killAt) {
		i.killAt = deadline
	}
	switch {
	case i.killed:
		return false
	case w.remind(i.killAt):
		w.kill(c)
		return true
	case !i.terminated && w.remind(i.terminateAt):
		w.terminate(c)
		return true
	}
	return false
}

func preStopSleep(spec *corev1.Container) time.Duration {
	if hooks := spec.Lifecycle; hooks != nil && hooks.PreStop != nil && hooks.PreStop.Sleep != nil {
		return duration(hooks.PreStop.Sleep.Seconds)
	}
	return 0
}

func (w *worker) terminate(c *container) {
	c.running.terminated = true
	w.check(c, "stop", c.running.Terminate())
}

func (w *worker) kill(c *container) {
	c.running.killed = true
	w.check(c, "kill", c.running.Kill())
}

// killAll returns once every container has ended.
func (w *worker) killAll() {
	for _, c := range w.containers {
		if c.running != nil {
			w.kill(c)
		}
	}
	for _, c := range w.containers {
		if c.running != nil {
			<-c.running.Done()
		}
	}
	w.collectExits()
}

func (w *worker) check(c *container, action string, err error) {
	if err != nil && !closed(c.running.Done()) {
		w.tenant.fail(fmt.Errorf("%s container %s of %s: %w", action, c.name, w.party, err))
	}
}

// collectExits takes note of the containers that have exited or become ready. It
// reports whether one has exited that is to be restarted.
func (w *worker) collectExits() (restart bool) {
	for _, c := range w.containers {
		if c.running == nil {
			continue
		}
		c.wasReady = c.wasReady || closed(c.running.Ready())
		if closed(c.running.Done()) {
			w.collect(c)
			restart = restart || !c.finished
		}
	}
	return restart
}

func (w *worker) collect(c *container) {
	t, i := w.tenant, c.running
	code := i.ExitCode()
	w.mu.Lock()
	c.running = nil
	w.mu.Unlock()
	_, i.endLine, _ = t.tenancy.Logs.Follow(w.logSource(c), 0)
	close(i.collected)
	if t.ctx.Err() == nil {
		t.tenancy.History.Append(history.Entry{Process: &history.Process{
			Party: w.party, Container: c.name, Phase: history.Ended, ExitCode: code, Spontaneous: !i.killed && !i.stopping(),
		}})
	}

	exit := &corev1.ContainerStateTerminated{
		ExitCode: int32(code), Reason: "Completed", ContainerID: i.id,
		StartedAt: metav1.NewTime(i.began), FinishedAt: metav1.Now(), Message: w.terminationMessage(c, i),
	}
	if code != 0 {
		exit.Reason = "Error"
	}
	i.release()
	c.state = corev1.ContainerState{Terminated: exit}
	switch {
	case !w.ending.IsZero():
		c.finished = true
	case i.replaced:
		// The API server refuses a restart after an exit that the policy says is final.
		c.wait("ContainerCreating", "")
		c.resetBackOff()
	case w.restarts(c, code):
		if restartBackOff.Resets(i.began) {
			c.failures = 0
		}
		c.penalise()
	default:
		c.finished = true
	}
}

func (w *worker) restarts(c *container, exitCode int) bool {
	policy := w.pod.Spec.RestartPolicy
	if own := w.spec(c).RestartPolicy; own != nil {
		policy = corev1.RestartPolicy(*own)
	}
	if policy == corev1.RestartPolicyAlways && c.role != initial {
		return true
	}
	return policy != corev1.RestartPolicyNever && exitCode != 0
}

func (w *worker) logSource(c *container) string { return w.party.LogSource(c.name) }
