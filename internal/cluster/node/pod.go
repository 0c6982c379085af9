package node

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/history"
)

// boundPod is what all the parts of a worker know of their pod.
type boundPod struct {
	scope  *runScope
	mirror *mirror
	key    objectName
	party  history.Party
	began  metav1.Time
	// ctx ends when the pod is gone or the tenant closes, and done is closed once nothing of it is left.
	ctx  context.Context
	done chan struct{}
	// wake asks for another sync of the pod.
	wake chan struct{}

	// object is shared: the pod as the mirror has it.
	object atomic.Pointer[corev1.Pod]
	// away is shared, and set while the pod's machine is lost or off.
	away atomic.Bool
	// mu lets other goroutines read the sandbox's host and private, and each container's instances.
	mu sync.Mutex

	// pod is the object as of the present sync.
	pod *corev1.Pod
	// alarm is when to sync again unasked; zero for never.
	alarm time.Time
}

// read looks an object up in the mirror, and has the pod's worker woken when the answer may have changed.
func read[T any](b *boundPod, objects map[objectName]*T, key objectName) *T {
	b.mirror.mu.Lock()
	defer b.mirror.mu.Unlock()
	b.mirror.readers[b.wake] = struct{}{}
	return objects[key]
}

func (b *boundPod) spec(c *container) *corev1.Container {
	if c.role == regular {
		return &b.pod.Spec.Containers[c.index]
	}
	return &b.pod.Spec.InitContainers[c.index]
}

func (b *boundPod) logSource(c *container) string { return b.party.LogSource(c.name) }

// wakeAt asks for a sync no later than at, and reports whether that time has come.
func (b *boundPod) wakeAt(at time.Time) (due bool) {
	if !at.After(time.Now()) {
		return true
	}
	if b.alarm.IsZero() || at.Before(b.alarm) {
		b.alarm = at
	}
	return false
}

func (b *boundPod) grace() time.Duration {
	seconds := b.pod.DeletionGracePeriodSeconds
	if seconds == nil {
		seconds = b.pod.Spec.TerminationGracePeriodSeconds
	}
	return duration(ptr.Deref(seconds, corev1.DefaultTerminationGracePeriodSeconds))
}

// duration stops at a year, so that a huge number of seconds does not overflow.
func duration(seconds int64) time.Duration {
	return time.Duration(min(seconds, 365*24*3600)) * time.Second
}

// setStuck records why a container is not running; "" if nothing stands in its way.
func (b *boundPod) setStuck(c *container, cause string) {
	switch stuck := b.scope.tenancy.Stuck; {
	case stuck == nil:
	case cause == "":
		stuck.causes.Delete(c)
	default:
		stuck.causes.Store(c, fmt.Sprintf("container %s of %s has not started: %s", c.name, b.party, cause))
	}
}

// runs reports whether any of the pod's containers has a runtime.
func (b *boundPod) runs(runtime string) bool {
	return slices.ContainsFunc(b.specs(), func(spec corev1.Container) bool { return b.mirror.ruleFor(b.pod, &spec).Runtime == runtime })
}

func (b *boundPod) specs() []corev1.Container {
	return slices.Concat(b.pod.Spec.InitContainers, b.pod.Spec.Containers)
}
