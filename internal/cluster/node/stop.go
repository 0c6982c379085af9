package node

import (
	"fmt"
	"slices"
	"time"
)

// leastGrace is the time that a kubelet leaves between SIGTERM and SIGKILL, however little of the grace period is left.
const leastGrace = 2 * time.Second

// end stops the containers for good, within one grace period. All their preStop hooks
// begin at once, but the sidecars get SIGTERM last, one by one in reverse. It reports
// whether anything happened.
func (cs *podContainers) end() (progress bool) {
	if cs.ending.IsZero() {
		cs.ending = time.Now()
	}
	deadline := cs.ending.Add(cs.grace())
	waiting := false
	for _, c := range slices.Backward(cs.all) {
		c.latest.abandonPostStart()
		if c.running != nil {
			progress = cs.stop(c, deadline, c.role != sidecar || !waiting) || progress
		} else if c.latest != nil {
			c.latest.hasten(deadline)
		}
		waiting = c.running != nil || cs.awaitsHook(c) || waiting
	}
	cs.over = !waiting
	return progress
}

// stop takes a running container through its preStop hook, SIGTERM and SIGKILL, as
// each falls due. SIGTERM waits for the hook and for the container's turn, but not
// beyond the deadline. It reports whether it sent a signal.
func (cs *podContainers) stop(c *container, deadline time.Time, itsTurn bool) bool {
	i := c.running
	if !i.stopping() {
		i.abandonPostStart()
		if i.probes != nil {
			i.probes.Spare()
		}
		if i.deadline = deadline; deadline.After(time.Now()) && i.terminatedAt.IsZero() {
			i.hook = newHook(preStop, cs.spec(c))
		}
	}
	i.hasten(deadline)
	hooked, grace := cs.awaitsHook(c), cs.pod.DeletionGracePeriodSeconds
	switch {
	case i.killed:
	// A forced deletion ends a pod at once, whether or not a finalizer keeps its object.
	case grace != nil && *grace == 0, !i.terminatedAt.IsZero() && cs.wakeAt(i.killAt()):
		cs.kill(c)
		return true
	case i.terminatedAt.IsZero() && (itsTurn && !hooked || cs.wakeAt(i.deadline)):
		cs.terminate(c)
		return true
	}
	return false
}

// hasten brings forward the deadline of an instance that is stopping.
func (i *instance) hasten(deadline time.Time) {
	if deadline.Before(i.deadline) {
		i.deadline = deadline
	}
}

// killAt is when SIGKILL follows SIGTERM. A kubelet takes only whole seconds off the grace period.
func (i *instance) killAt() time.Time {
	left := (i.deadline.Sub(i.terminatedAt) + time.Second - 1).Truncate(time.Second)
	return i.terminatedAt.Add(max(left, leastGrace))
}

func (cs *podContainers) terminate(c *container) {
	if c.running.terminatedAt.IsZero() {
		c.running.terminatedAt = time.Now()
	}
	cs.check(c, "stop", c.running.Terminate())
}

func (cs *podContainers) kill(c *container) {
	c.running.killed = true
	cs.check(c, "kill", c.running.Kill())
}

// killAll returns once every container has ended.
func (cs *podContainers) killAll() {
	for _, c := range cs.all {
		if c.running != nil {
			cs.kill(c)
		}
	}
	for _, c := range cs.all {
		if c.running != nil {
			<-c.running.Done()
		}
	}
	cs.collectExits()
}

func (cs *podContainers) check(c *container, action string, err error) {
	if err != nil && !closed(c.running.Done()) {
		cs.scope.fail(fmt.Errorf("%s container %s of %s: %w", action, c.name, cs.party, err))
	}
}
