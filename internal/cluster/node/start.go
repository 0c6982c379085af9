package node

import (
	"errors"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/scenario"
)

// start starts a container if it may, and otherwise shows why it waits.
func (cs *podContainers) start(c *container) (started bool) {
	spec := cs.spec(c)
	if c.tried != "" && c.tried != spec.Image {
		c.notBefore = time.Time{}
		c.forgetPull()
	}
	if cs.isDown() || !cs.wakeAt(c.notBefore) {
		if c.state.Terminated != nil {
			c.wait("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s_%s(%s)",
				max(restartBackOff.Delay(c.failures)/2, restartBackOff.First), c.name, cs.key.Name, cs.key.Namespace, cs.pod.UID))
		}
		cs.showPullBackOff(c)
		return false
	}
	rule := cs.mirror.ruleFor(cs.pod, spec)
	if err := cs.sandbox.connectToAPI(); err != nil {
		cs.scope.fail(fmt.Errorf("connect %s to the API: %w", cs.party, err))
		return false
	}
	env, err := cs.starter.environment(spec, rule)
	if err != nil {
		cs.cannotStart(c, "CreateContainerConfigError", err)
		return false
	}
	if rule.Runtime != podrule.Stub && c.starts == 0 {
		// A real server may take long to start, or to install.
		cs.report()
	}
	c.tried = spec.Image
	if rule.Runtime == podrule.Container && !c.refused {
		cs.setStuck(c, "its image, "+spec.Image+", is still being fetched")
	}
	i, err := cs.starter.launch(c, rule, env)
	if c.refused = err != nil; c.refused {
		cs.failedToStart(c, rule, err)
		return false
	}
	cs.setStuck(c, "")
	c.forgetPull()

	cs.mu.Lock()
	c.running, c.latest, c.previous = i, i, c.latest
	cs.mu.Unlock()
	c.starts++
	c.wait(creatingReason(cs.pod), "")
	if i.hook = newHook(postStart, spec); i.hook == nil {
		cs.markStarted(c)
	}
	cs.awaitsHook(c)
	cs.scope.tenancy.History.Append(history.Entry{Process: &history.Process{Party: cs.party, Container: c.name, Phase: history.Began}})
	cs.scope.goroutines.start(func() { cs.watch(i) })
	cs.limitMemory(c)
	return true
}

// failedToStart ends the run, unless the container would not have started in a cluster either.
func (cs *podContainers) failedToStart(c *container, rule scenario.PodRule, err error) {
	var refusal *cri.Refusal
	switch {
	case cs.ctx.Err() != nil:
		return
	case errors.As(err, &refusal) && refusal.Reason == cri.ErrImagePull:
		cause := pullFailure(cs.spec(c)) + ": " + err.Error()
		if rule.PullFails {
			// What a rule asks for is nothing to warn of.
			cause = ""
		}
		cs.setStuck(c, cause)
		cs.failedToPull(c, err)
	case errors.As(err, &refusal):
		cs.setStuck(c, refusal.Reason+": "+err.Error())
		cs.cannotStart(c, refusal.Reason, err)
		c.failures = max(c.failures, 1)
		c.backOff()
	default:
		cs.setStuck(c, "")
		cs.cannotStart(c, "RunContainerError", err)
		if !errors.Is(err, errNoToken) {
			cs.scope.fail(fmt.Errorf("start container %s of %s: %w", c.name, cs.party, err))
		}
		c.notBefore = time.Now().Add(restartBackOff.First)
	}
	cs.wakeAt(c.notBefore)
}

func (cs *podContainers) cannotStart(c *container, reason string, err error) {
	if waiting := c.state.Waiting; waiting == nil || waiting.Message != err.Error() {
		cs.scope.warnings.add(warning{referenceTo("Pod", cs.pod), "kubelet", "Failed", "Error: " + err.Error()})
	}
	c.wait(reason, err.Error())
}

// watch wakes the worker when an instance becomes ready, and when it exits.
func (cs *podContainers) watch(i *instance) {
	select {
	case <-i.Ready():
		nudge(cs.wake)
	case <-i.Done():
	}
	<-i.Done()
	nudge(cs.wake)
}
