package explore

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// machinePlanner makes each pod's node, disk and network fail: at each checkpoint, and
// while each stage changes objects.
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
				f := machineFault{verb: m.verb, victim: v, options: m.options, atRest: atRest}
				p := &plan{scenario: s, fault: f, client: v.name, stage: stage, priority: most}
				if !atRest {
					p.variant = 1
				}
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
	}
	return plans
}

// needsItsPods is true of a step that may rightly fail while a pod is away.
func needsItsPods(step scenario.Step) bool {
	traits := step.Traits()
	return traits.NeedsDatabase || traits.Disturbs() && traits.Effect != scenario.Writes
}

// machineFault is a mishap that befalls one pod, or its node.
type machineFault struct {
	verb    string
	victim  victim
	options added
	// atRest puts it after the stage's checkpoint, and not before its steps.
	atRest bool
}

func (f machineFault) kind() string { return f.verb }

func (f machineFault) family() string { return f.verb }

func (machineFault) effects() effects { return hitsPods }

func (machineFault) selector() outcome.Selector { return outcome.Selector{} }

func (f machineFault) describe(p *plan) string {
	if f.atRest {
		return f.verb + ", after " + p.scenario.place(p.stage)
	}
	return f.verb + ", " + p.atStages()
}

func (f machineFault) duration(*plan) time.Duration {
	if scenario.TraitsOf(f.verb).Kills {
		return downLasts
	}
	return machineFaultLasts
}

func (f machineFault) edits(p *plan, duration time.Duration) []edit {
	step := f.options
	step.Verb, step.Target, step.Labels, step.Name, step.MayNotFire = f.verb, f.victim.ref, f.victim.labels, plantedName, true
	if f.victim.labels != "" {
		step.Pick = 1
	}
	if scenario.TraitsOf(f.verb).Kills {
		step.Down = duration.String()
	} else {
		step.For = duration.String()
	}
	return []edit{{stage: p.stage, after: f.atRest, step: step, planted: true}}
}

// fires is true from the first event on. The history does not say when such a fault
// is first felt, so the run is asked at the end of the trial.
func (machineFault) fires(*history.Fault) bool { return true }

func (machineFault) brokenWatch() (schema.GroupResource, bool) { return schema.GroupResource{}, false }

func (machineFault) narrate(event *history.Fault) string {
	if event.Phase == history.Ended {
		return faultEnds
	}
	return "> " + event.Summary
}
