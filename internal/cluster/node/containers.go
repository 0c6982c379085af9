package node

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// podContainers starts, stops and restarts a pod's containers.
type podContainers struct {
	*boundPod
	all     []*container
	sandbox *podSandbox
	starter *containerStarter
	// isDown reports whether a fault keeps them from running.
	isDown func() bool
	// report publishes the pod's status.
	report func()
	// dial connects to one of the pod's ports, from any goroutine.
	dial func(ctx context.Context, port int32) (net.Conn, error)

	// ending is when they were told to stop for good, and over is set once they have.
	ending time.Time
	over   bool
	// expired is set once the pod has outlived its activeDeadlineSeconds.
	expired bool
}

// collectExits takes note of the containers that have exited or started up, and kills
// those that are out of memory. It reports whether one has exited that is to be restarted.
func (cs *podContainers) collectExits() (restart bool) {
	for _, c := range cs.all {
		if c.running == nil {
			continue
		}
		c.startedUp = c.startedUp || c.running.startedUp(cs.spec(c))
		if c.running.overLimit.Load() && !c.running.killed {
			cs.kill(c)
		}
		if closed(c.running.Done()) {
			cs.collect(c)
			restart = restart || !c.finished
		}
	}
	return restart
}

func (cs *podContainers) collect(c *container) {
	i := c.running
	code := i.ExitCode()
	if i.probes != nil {
		i.probes.Stop()
	}
	cs.mu.Lock()
	c.running = nil
	cs.mu.Unlock()
	_, i.endLine, _ = cs.scope.tenancy.Logs.Follow(cs.logSource(c), 0)
	close(i.collected)
	if cs.scope.ctx.Err() == nil {
		cs.scope.tenancy.History.Append(history.Entry{Process: &history.Process{
			Party: cs.party, Container: c.name, Phase: history.Ended, ExitCode: code, Spontaneous: !i.killed && !i.stopping(),
		}})
	}

	exit := &corev1.ContainerStateTerminated{
		ExitCode: int32(code), Reason: "Completed", ContainerID: i.id,
		StartedAt: metav1.NewTime(i.began), FinishedAt: metav1.Now(), Message: cs.terminationMessage(c, i),
	}
	if i.oomKilled() {
		exit.Reason = "OOMKilled"
	} else if code != 0 {
		exit.Reason = "Error"
	}
	i.release()
	c.state = corev1.ContainerState{Terminated: exit}
	switch {
	case !cs.ending.IsZero():
		c.finished = true
	case i.replaced:
		// The API server refuses a restart after an exit that the policy says is final.
		c.wait("ContainerCreating", "")
		c.resetBackOff()
	case cs.restarts(c, code):
		if restartBackOff.Resets(i.began) {
			c.failures = 0
		}
		c.backOff()
	case i.unhealthy != nil && cs.restarts(c, 1):
		// A failed probe is a failure whatever the exit code, which the API server must again not see as final.
		c.wait("ContainerCreating", "")
		c.backOff()
	default:
		c.finished = true
	}
}

func (cs *podContainers) restarts(c *container, exitCode int) bool {
	policy := cs.pod.Spec.RestartPolicy
	if own := cs.spec(c).RestartPolicy; own != nil {
		policy = corev1.RestartPolicy(*own)
	}
	if policy == corev1.RestartPolicyAlways && c.role != initial {
		return true
	}
	return policy != corev1.RestartPolicyNever && exitCode != 0
}

// advance starts what can be started, and reports whether anything happened.
func (cs *podContainers) advance() (progress bool) {
	for _, c := range cs.all {
		cs.awaitsHook(c)
		cs.heedProbes(c)
		if i := c.running; i != nil && (i.stopping() || i.postStartFailed || i.unhealthy != nil || i.image != cs.spec(c).Image) {
			if !i.stopping() {
				i.replaced = i.image != cs.spec(c).Image
			}
			progress = cs.stop(c, time.Now().Add(cs.graceOf(i)), true) || progress
		}
	}
	for _, c := range cs.all {
		if c.running == nil && !c.finished && !cs.awaitsHook(c) {
			progress = cs.start(c) || progress
		}
		// A kubelet starts one container at a time, and its postStart hook is part of that.
		if !cs.passed(c) || c.running != nil && !c.running.started {
			break
		}
	}
	return progress
}

// passed reports whether a container lets the one after it start.
func (cs *podContainers) passed(c *container) bool {
	switch c.role {
	case initial:
		return c.succeeded()
	case sidecar:
		return c.startedUp
	}
	return true
}

func (cs *podContainers) shouldEnd() bool {
	if !cs.ending.IsZero() || cs.pod.DeletionTimestamp != nil || finished(cs.pod) {
		return true
	}
	complete := true
	for _, c := range cs.all {
		if c.role == initial && c.finished && !c.succeeded() {
			return true
		}
		complete = complete && (c.role != regular || c.finished)
	}
	if limit := cs.pod.Spec.ActiveDeadlineSeconds; limit != nil && !complete {
		cs.expired = cs.wakeAt(cs.began.Add(duration(*limit)))
	}
	return complete || cs.expired
}

// requireRunning is for the faults that do nothing to a container that waits.
func (cs *podContainers) requireRunning() error {
	if !slices.ContainsFunc(cs.all, func(c *container) bool { return c.running != nil }) {
		return fmt.Errorf("%s %w: all its containers are waiting", cs.party, ErrNotRunning)
	}
	return nil
}

// reinitialise has the init containers run again, to fill the emptied volumes as
// they would after a machine's restart. The API server allows that only to a
// pod that always restarts.
func (cs *podContainers) reinitialise() {
	if cs.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways || !cs.ending.IsZero() {
		return
	}
	for _, c := range cs.all {
		if c.role == initial && c.finished {
			c.finished = false
			c.wait("PodInitializing", "")
		}
	}
}

func (cs *podContainers) setFrozen(frozen bool) error {
	apply := cri.Container.Resume
	if frozen {
		apply = cri.Container.Freeze
	}
	for _, c := range cs.all {
		if c.running == nil {
			continue
		}
		if err := apply(c.running.Container); err != nil && !closed(c.running.Done()) {
			return fmt.Errorf("container %s of %s: %w", c.name, cs.party, err)
		}
		c.running.frozen = frozen
		if probes := c.running.probes; probes != nil {
			probes.SetFrozen(frozen)
		}
	}
	return nil
}

// terminationMessage is what a container left for whoever reads its status,
// within the kubelet's limits.
func (cs *podContainers) terminationMessage(c *container, i *instance) string {
	const mostLines, mostBytes = 80, 2048
	spec := cs.spec(c)
	if message := readTerminationLog(i); message != "" {
		return message
	}
	if spec.TerminationMessagePolicy != corev1.TerminationMessageFallbackToLogsOnError || i.ExitCode() == 0 {
		return ""
	}
	lines := cs.scope.tenancy.Logs.Tail(cs.logSource(c), min(mostLines, i.endLine-i.firstLine))
	message := strings.Join(append(logbook.Texts(lines), ""), "\n")
	return strings.ToValidUTF8(message[max(len(message)-mostBytes, 0):], "")
}

// readTerminationLog returns what a container wrote to its terminationMessagePath.
func readTerminationLog(i *instance) string {
	const mostBytes = 4096
	if i.stub != nil {
		return ""
	}
	file, err := os.Open(filepath.Join(i.spec.Scratch, cri.TerminationLog))
	if err != nil {
		return ""
	}
	defer file.Close()
	message, _ := io.ReadAll(io.LimitReader(file, mostBytes)) // What could be read is the message.
	return strings.ToValidUTF8(string(message), "")
}
