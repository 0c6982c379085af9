package node

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/runtime/cri"
)

const (
	imagePullBackOff  = "ImagePullBackOff"
	errImageNeverPull = "ErrImageNeverPull"
)

// failedPull is the last of the failures in a row to get a container's image.
type failedPull struct {
	cause error
	// backOffFrom is when ErrImagePull gives way to ImagePullBackOff.
	backOffFrom time.Time
	// toldBackOff is set once the back-off has had its events.
	toldBackOff bool
}

// forgetPull is for a container whose image has come, or changed.
func (c *container) forgetPull() {
	if c.pull != nil {
		c.pull, c.failures = nil, 0
	}
}

// pullFailure is a kubelet's reason for a container whose image is not to be had.
func pullFailure(spec *corev1.Container) string {
	if spec.ImagePullPolicy == corev1.PullNever {
		return errImageNeverPull
	}
	return cri.ErrImagePull
}

// failedToPull shows that a container's image is not to be had, and sets the next try.
// Only the first failure has events, where a kubelet would go on counting in them.
func (cs *podContainers) failedToPull(c *container, err error) {
	spec, first := cs.spec(c), c.pull == nil
	if first {
		c.pull, c.failures = &failedPull{}, 1
	}
	c.backOff()
	c.pull.cause = err
	reason := pullFailure(spec)
	if reason == errImageNeverPull {
		c.wait(reason, fmt.Sprintf("Container image %q is not present with pull policy of Never", spec.Image))
		if first {
			cs.containerEvent(c, reason, c.state.Waiting.Message)
		}
	} else {
		c.wait(reason, err.Error())
		// A kubelet shows the error until its next sync, which here is half way to the next try.
		c.pull.backOffFrom = time.Now().Add(time.Until(c.notBefore) / 2)
		cs.wakeAt(c.pull.backOffFrom)
		if first {
			cs.containerEvent(c, "Failed", fmt.Sprintf("Failed to pull image %q: %v", spec.Image, err))
		}
	}
	if first {
		cs.containerEvent(c, "Failed", "Error: "+reason)
	}
	// The next container's image may take longer than this back-off.
	cs.report()
}

// showPullBackOff moves a container on from ErrImagePull, when that is due.
func (cs *podContainers) showPullBackOff(c *container) {
	waiting := c.state.Waiting
	if c.pull == nil || waiting == nil || waiting.Reason != cri.ErrImagePull || !cs.wakeAt(c.pull.backOffFrom) {
		return
	}
	message := fmt.Sprintf("Back-off pulling image %q", c.tried)
	c.wait(imagePullBackOff, fmt.Sprintf("%s: %s: %v", message, cri.ErrImagePull, c.pull.cause))
	if !c.pull.toldBackOff {
		c.pull.toldBackOff = true
		cs.containerEvent(c, "BackOff", message)
		cs.containerEvent(c, "Failed", "Error: "+imagePullBackOff)
	}
}
