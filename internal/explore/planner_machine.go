package explore

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// machinePlanner makes each pod's node, disk and network fail: at each checkpoint,
// while each stage changes objects, and, for a node, between the controller's writes.
type machinePlanner struct{}

const (
	// machineFaultLasts outlasts the timeouts after which most controllers act, and a pod's tolerance of a lost node.
	machineFaultLasts = 10 * time.Second
	// downLasts is within that tolerance, so that the pods start again in place.
	downLasts = 4 * time.Second
)

// mishap is a verb, and what a pod must have to feel it.
type mishap struct {
	verb string
	felt func(victim) bool
	// options are those that it needs besides its length.
	options added
}

func byAny(victim) bool { return true }

// byOwned leaves out a pod that nobody would make again once it is evicted.
func byOwned(v victim) bool { return v.owned }

func byProgram(v victim) bool { return v.runsProgram }
func byWriter(v victim) bool  { return v.runsProgram && v.hasDisk }

var mishaps = []mishap{
	{verb: "drain", felt: byOwned},
	{verb: "lose", felt: byOwned},
	{verb: "reboot", felt: byAny},
	{verb: powerCut, felt: byAny},
	{verb: "disk-full", felt: byWriter},
	{verb: "disk-slow", felt: byWriter, options: added{By: "500ms"}},
	{verb: "disk-error", felt: byWriter},
	{verb: "dns-fail", felt: byProgram},
	{verb: "dns-stale", felt: byProgram},
	{verb: "partition", felt: byProgram, options: added{OneWay: true}},
	{verb: "packet-loss", felt: byProgram, options: added{Percent: 30}},
	{verb: "reset", felt: byProgram},
}

const powerCut = "power-cut"

func (machinePlanner) families() (verbs []string) {
	for _, m := range mishaps {
		verbs = append(verbs, m.verb)
	}
	return verbs
}

func (machinePlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	add := func(stage int, atRest bool, victims []victim, most priority) {
		for _, m := range mishaps {
			chosen := slices.DeleteFunc(slices.Clone(victims), func(v victim) bool { return !m.felt(v) })
			if m.verb == powerCut && len(chosen) > 1 {
				// Only this shows what no member had synced.
				chosen = slices.Insert(chosen, 0, victim{name: "pod/*", ref: "pod"})
			}
			for i, v := range chosen {
				f := machineFault{verb: m.verb, victim: v, options: m.options}
				p := &plan{scenario: s, fault: f, client: v.name, stage: stage, atRest: atRest, priority: most}
				if i > 0 {
					p.priority = min(most+1, low)
				}
				plans = append(plans, p)
			}
		}
	}
	// The later a checkpoint, the more there is to lose.
	for stage, recorded := range slices.Backward(r.stages) {
		if s.stages[stage].checkpoint > 0 {
			add(stage, true, recorded.victims, high)
		}
		if steps := s.stepsOf(stage); stage > 0 && slices.ContainsFunc(steps, disturbs) && !slices.ContainsFunc(steps, needsItsPods) {
			add(stage, false, r.stages[stage-1].victims, medium)
		}
		for _, verb := range []string{"lose", "reboot"} {
			plans = append(plans, s.midOperation(r, stage, verb, func(int, int) priority { return low })...)
		}
	}
	return plans
}

// needsItsPods is true of a step that may rightly fail while a pod is away.
func needsItsPods(step scenario.Step) bool {
	traits := step.Traits()
	return traits.NeedsDatabase || traits.Disturbs() && traits.Effect != scenario.Writes
}

// midOperation aims a verb at the first and the last of a stage's pods, at each of its moments.
func (s *exploredScenario) midOperation(r *trace, stage int, verb string, rank func(index, of int) priority) (plans []*plan) {
	victims := r.stages[stage].victims
	if stage > 0 && len(r.stages[stage-1].victims) > 0 {
		victims = r.stages[stage-1].victims
	}
	victims = dropMiddle(slices.DeleteFunc(slices.Clone(victims), func(v victim) bool { return !v.owned }), 1, func(victim) string { return "" }, func(v victim) string { return v.name })
	moments := s.moments(r, stage)
	for i, a := range moments {
		for _, v := range victims {
			if r.runsBefore(stage, v, a.seq) {
				p := a.plan(s, stage, machineFault{verb: verb, victim: v, at: a.moment()}, rank(i, len(moments)))
				p.client, plans = v.name, append(plans, p)
			}
		}
	}
	return plans
}

// runsBefore reports whether a pod is there, and has been written to by its node, before an entry of a stage.
func (r *trace) runsBefore(stage int, v victim, seq int) bool {
	runs := stage > 0 && slices.Contains(r.stages[stage-1].victims, v)
	for _, c := range r.stages[stage].changes {
		if c.seq < seq && c.resource() == podResource && history.PodParty(r.glob(podResource, c.Name)).String() == v.name {
			runs = c.Type != history.Deleted && !isTerminating(c.Change) && bytes.Contains(c.Object, []byte(`"phase":"Running"`))
		}
	}
	return runs
}

// machineFault is a mishap that befalls one pod, or its node.
type machineFault struct {
	verb    string
	victim  victim
	options added
	// at is zero unless it comes in the middle of the stage.
	at moment
}

func (f machineFault) kind() string { return f.verb }

func (f machineFault) family() string {
	if f.verb == killPod {
		return podFamily
	}
	return f.verb
}

func (f machineFault) effects() effects {
	if f.verb == killPod {
		return hitsPods
	}
	return hitsPods | costly
}

func (f machineFault) selector() outcome.Selector { return f.at.when }

func (f machineFault) describe(p *plan) string { return p.midway(f.verb) }

func (f machineFault) tell(p *plan) string {
	return fmt.Sprintf("%s `%s` hit %s%s", p.during(), f.verb, f.victim.name, p.justBefore())
}

func (f machineFault) duration(*plan) time.Duration {
	switch {
	case f.verb == killPod:
		return time.Second
	case scenario.TraitsOf(f.verb).Kills:
		return downLasts
	}
	return machineFaultLasts
}

func (f machineFault) write(w *scriptWriter) {
	step := f.options
	step.Verb, step.Target, step.Labels, step.Name, step.MayNotFire = f.verb, f.victim.ref, f.victim.labels, plantedName, true
	if f.victim.labels != "" {
		step.Pick = 1
	}
	if scenario.TraitsOf(f.verb).Kills {
		step.Down = w.lasts.String()
	} else {
		step.For = w.lasts.String()
	}
	if w.plantAt(f.at, step); w.atRest {
		w.judgeAgain(nil)
	}
}
