package node

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/runtime/probe"
)

// startProbes begins to probe a container that has just started, if it runs a program that
// could answer. A stub and the local MySQL say for themselves when they are ready.
func (cs *podContainers) startProbes(c *container) {
	i := c.running
	if i.runtime != podrule.Process && i.runtime != podrule.Container {
		return
	}
	if c.previous == nil || c.previous.image != i.image || c.probesPassed == nil {
		c.probesPassed = new(probe.Passed)
	}
	about := cs.referenceTo(c)
	i.probes = probe.Start(probe.Target{
		Container: i.spec.Container, Began: i.began, Address: i.spec.BindIP, Dial: i.spec.Host.Dial, Exec: i.Exec,
		DelayCommands: i.runtime == podrule.Container,
		Doubt:         cs.doubtOfProbes(c),
		Passed:        c.probesPassed,
		Changed:       func() { nudge(cs.wake) },
		Unhealthy: func(message string) {
			if !closed(i.Done()) {
				cs.scope.warnings.add(warning{about, "kubelet", "Unhealthy", message})
			}
		},
		Note: func(text string) { cs.scope.note("container %s of %s %s", c.name, cs.party, text) },
	})
	i.probes.SetFrozen(i.frozen)
}

// doubtOfProbes says why a container's probes might fail here and pass in a cluster. They
// may well be answered by another container of the pod.
func (cs *podContainers) doubtOfProbes(c *container) string {
	if c.running.standsIn {
		return "a rule's command runs in the image's place"
	}
	for _, other := range cs.all {
		if other == c || other.role == initial {
			continue
		}
		if rule := cs.mirror.ruleFor(cs.pod, cs.spec(other)); rule.Runtime == podrule.Stub || rule.Runtime == podrule.MySQL || len(rule.Command) > 0 {
			return "container " + other.name + " beside it does not run its own program"
		}
	}
	return ""
}

// heedProbes marks a container that has failed its startup or liveness probe, for advance to stop.
func (cs *podContainers) heedProbes(c *container) {
	i := c.running
	if i == nil || i.probes == nil || i.stopping() || i.killed {
		return
	}
	if i.unhealthy = i.probes.Failure(); i.unhealthy == nil {
		return
	}
	message := fmt.Sprintf("Container %s failed %s probe", c.name, strings.ToLower(string(i.unhealthy.Kind)))
	if cs.restarts(c, 1) {
		message += ", will be restarted"
	}
	cs.containerEvent(c, "Killing", message)
}

// graceOf is the grace period of a container that is stopped while its pod goes on.
func (cs *podContainers) graceOf(i *instance) time.Duration {
	if i.unhealthy != nil && i.unhealthy.Probe.TerminationGracePeriodSeconds != nil {
		return duration(*i.unhealthy.Probe.TerminationGracePeriodSeconds)
	}
	return cs.grace()
}

func (i *instance) ready() bool {
	if i.probes != nil {
		return i.probes.Ready()
	}
	return i.started && closed(i.Ready())
}

// startedUp reports whether it is past its startup probe. Where probes do not run, readiness stands for that.
func (i *instance) startedUp(spec *corev1.Container) bool {
	if i.probes != nil {
		return i.probes.Started()
	}
	return i.ready() || i.started && spec.StartupProbe == nil
}

// referenceTo is what an event about a container involves.
func (cs *podContainers) referenceTo(c *container) corev1.ObjectReference {
	about := referenceTo("Pod", cs.pod)
	if about.FieldPath = "spec.containers{" + c.name + "}"; c.role != regular {
		about.FieldPath = "spec.initContainers{" + c.name + "}"
	}
	return about
}

func (cs *podContainers) containerEvent(c *container, reason, message string) {
	cs.scope.warnings.add(warning{cs.referenceTo(c), "kubelet", reason, message})
}
