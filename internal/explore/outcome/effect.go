package outcome

import (
	"maps"
	"slices"
	"strings"
)

// Effect is what a resource that is created with another value comes to, beside what the baselines come to.
type Effect struct {
	// oracle has two checkpoints: the baselines', and that of the runs with the other value.
	oracle *Oracle
}

// EffectOf learns an effect from the states of runs with the other value, at a checkpoint.
func (oracle *Oracle) EffectOf(checkpoint int, created []*Snapshot) Effect {
	variant := newOracle(oracle.words)
	variant.written, variant.random, variant.randomKeys = oracle.written, maps.Clone(oracle.random), maps.Clone(oracle.randomKeys)
	var states []state
	for _, snapshot := range created {
		states = append(states, oracle.sort(snapshot))
	}
	variant.checkpoints = [][]state{oracle.checkpoints[checkpoint], states}
	variant.learnRandom(1, nil)
	return Effect{variant}
}

// IsNone reports whether the value changed nothing but the resource that holds it.
func (e Effect) IsNone(resource string) bool {
	return e.isOnly(resource, func(string) bool { return false })
}

// IsAStamp is IsNone, but for annotations: many controllers put a hash or a copy of the whole spec there.
func (e Effect) IsAStamp(resource string) bool {
	return e.isOnly(resource, func(at string) bool { return strings.Contains(at, "metadata.annotations.") })
}

func (e Effect) isOnly(resource string, spared func(at string) bool) bool {
	usual := e.oracle.checkpoints[0][0].Snapshot
	return len(e.oracle.judge(Span{To: 1}, usual, usual, func(c *comparison) {
		for _, of := range c.classes() {
			if c.number(of) {
				c.fields(of, func(at string, _ []string) bool { return !spared(at) && (of.ref() != resource || !isOutput(at)) })
			}
		}
	}).found) == 0
}

// Missed gives the parts of the effect that a run lacks in which the value was set later: what is still as in the baselines.
func (e Effect) Missed(after *Snapshot) []Difference {
	return e.oracle.judge(Span{To: 1}, after, after, func(c *comparison) {
		usual := c.checkpoints[0][0]
		for _, of := range c.classes() {
			got, wanted := len(c.after.classes[of]), len(c.wanted[0].classes[of])
			// A Job has run, and the data that there is must stay.
			if of.isJob() || got > wanted && of.holdsData() || got != wanted && got != len(usual.classes[of]) || !c.number(of) {
				continue
			}
			c.fields(of, func(at string, got []string) bool {
				// No claim can change its class, so all that a controller can do is to give later members the new one.
				acted := isOutput(at)
				if strings.HasSuffix(at, "spec.storageClassName") {
					acted = !of.isClaim() && !strings.HasPrefix(at, "status")
				}
				return acted && !c.after.classes[of][0].isSecret(at) && slices.Equal(got, valuesOf(usual.classes[of], at))
			})
		}
	}).found
}

// IsWhole is false if the value keeps the controller from making most of what it otherwise makes, as one that pauses it does.
func (e Effect) IsWhole() bool {
	return 2*len(e.oracle.checkpoints[1][0].classes) > len(e.oracle.checkpoints[0][0].classes)
}
