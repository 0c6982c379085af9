package explore

import (
	"fmt"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/scenario"
)

// deposedPlanner freezes a leader in the middle of its work, lets another replica take over and finish, and then
// lets the first carry on. A Lease does not stop that: a leader learns only later that it has lost it.
type deposedPlanner struct{}

const deposed = "deposed"

// longestElection allows for a standby that asks twice a minute, with client-go's jitter.
const longestElection = 70 * time.Second

func (deposedPlanner) families() []string { return []string{deposed} }

func (deposedPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for stage := range r.stages {
		for _, a := range s.moments(r, stage) {
			// A frozen replica would still be sent its share of the webhooks' calls.
			lease := r.leases[a.client]
			if lease == "" || s.controller(a.client).Webhook != nil || s.controller(a.client).Workload != nil {
				continue
			}
			// A late create leaves an orphan in any controller, so only the other writes wait until their object has been made again.
			f, rank := deposedFault{at: a.moment(), lease: lease, until: stage}, low
			if a.Verb == "delete" && a.changed != nil {
				f.until, rank = max(stage, r.createdAgain(stage, change{Change: a.changed})), high
			} else if a.Verb == "create" && strings.Contains(a.glob, "*") {
				rank = high
			} else if a.Verb == "patch" && stage+1 < len(r.stages) {
				f.until, rank = stage+1, medium
			}
			plans = append(plans, a.plan(s, stage, f, rank))
		}
	}
	return plans
}

// deposedFault lasts from a moment to the checkpoint of the stage until.
type deposedFault struct {
	at    moment
	lease string
	until int
}

func (deposedFault) kind() string { return deposed }

func (deposedFault) family() string { return deposed }

func (deposedFault) effects() effects { return staleView | restartsClient }

func (f deposedFault) selector() outcome.Selector { return f.at.when }

func (deposedFault) launch() scenario.Launch { return scenario.Launch{Replicas: 2} }

func (deposedFault) describe(p *plan) string { return p.midway("leader deposed") }

func (f deposedFault) tell(p *plan) string {
	return fmt.Sprintf("%s the leader was suspended%s, lost its Lease, and carried on after its successor had finished %s", p.during(), p.justBefore(), p.scenario.place(f.until))
}

func (deposedFault) duration(*plan) time.Duration { return 0 }

func (f deposedFault) write(w *scriptWriter) {
	w.interrupt(f.at, heldName)
	// Deleting the Lease stands for the time that it takes to run out.
	w.plant(added{Verb: "freeze", Target: "controller/" + w.client + "/leader", Name: plantedName}, added{Verb: "delete", Target: "lease/" + f.lease})
	// How soon a standby asks for the Lease is a setting, so the wait for that is part of the fault and not of the recovery.
	w.plant(added{Step: outcome.Step{Expect: "lease/" + f.lease, Within: longestElection.String()}})
	w.upTo(f.until + 1)
	w.plant(added{Heal: plantedName}, added{Heal: heldName})
	w.judgeAgain(nil)
}
