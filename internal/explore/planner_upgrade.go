package explore

import (
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// upgradePlanner begins the scenario at each of its other versions, and upgrades
// to the current one: at each checkpoint, and after each write of an operation.
type upgradePlanner struct{}

const upgrade = "upgrade"

func (upgradePlanner) families() []string { return []string{upgrade} }

func (upgradePlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for _, from := range s.olderVersions() {
		for stage := range r.stages {
			if s.stages[stage].checkpoint > 0 {
				plans = append(plans, &plan{scenario: s, fault: upgradeFault{from: from}, client: s.Scenario.Controllers[0].Name, stage: stage, atRest: true, target: from, priority: high})
			}
		}
		// The points at which a crash leaves work half done are those at which an upgrade does.
		for _, p := range (writePlanner{}).plans(s, r) {
			if _, isPod := history.Party(p.client).Pod(); p.fault.kind() == apiproxy.CrashAfter && !isPod {
				p.fault, p.target = upgradeFault{from: from, when: p.selector()}, from+" after "+p.target
				plans = append(plans, p)
			}
		}
	}
	return plans
}

// olderVersions are those to upgrade from. A scenario that chooses its own versions has none.
func (s *exploredScenario) olderVersions() (names []string) {
	if !slices.Equal(s.Scenario.VersionsInUse(), []string{scenario.Current}) || len(s.Scenario.Controllers) == 0 {
		return nil
	}
	for _, version := range s.Scenario.Versions {
		names = append(names, version.Name)
	}
	return names
}

// upgradeNeedsOwnPlane is true if the versions differ in more than their controllers.
func (s *exploredScenario) upgradeNeedsOwnPlane() bool {
	return slices.ContainsFunc(s.olderVersions(), func(from string) bool {
		setting := *s.Scenario
		step, err := s.parse(added{Verb: upgrade, Target: scenario.Current})
		setting.StartAt, setting.Steps = from, append(slices.Clip(setting.Steps), step)
		return err == nil && s.pool.NeedsOwnPlane(&setting)
	})
}

// upgradeFault replaces an older version by the current one.
type upgradeFault struct {
	from string
	// when is zero for an upgrade at the stage's checkpoint.
	when outcome.Selector
}

func (upgradeFault) kind() string { return upgrade }

func (upgradeFault) family() string { return upgrade }

func (upgradeFault) effects() effects { return changesVersion | costly | startsController }

func (f upgradeFault) selector() outcome.Selector { return f.when }

func (f upgradeFault) describe(p *plan) string {
	if p.atRest {
		return "upgrade from " + f.from + ", after " + p.scenario.place(p.stage)
	}
	return "upgrade from " + p.countedTarget() + ", " + p.atStages()
}

func (upgradeFault) duration(*plan) time.Duration { return 0 }

func (f upgradeFault) tell(p *plan) string {
	if p.atRest {
		return p.during() + " the version " + f.from + " was upgraded"
	}
	return p.during() + " the version " + f.from + " was upgraded just after its request to " + strings.TrimPrefix(p.target, f.from+" after ")
}

func (f upgradeFault) write(w *scriptWriter) {
	step := added{Verb: upgrade, Target: scenario.Current, Name: plantedName}
	if !w.atRest {
		step.When, step.MayNotFire, step.Controller = &f.when, true, w.scenario.controllerKey(w.client)
	}
	if w.plant(step); w.atRest {
		w.judgeAgain(nil)
	}
}

// firstVersion is the one at which a run with the plan's fault begins.
func (p *plan) firstVersion() string {
	if f, ok := p.fault.(upgradeFault); ok {
		return f.from
	}
	return p.scenario.Scenario.StartAt
}
