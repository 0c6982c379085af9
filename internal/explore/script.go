package explore

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

const (
	plantedName = "planted-fault"
	rewindMark  = "rewind-point"
	// failures is how often in a row a request is made to fail. An event that is on
	// its way makes up for the first, and so hides a controller that does not retry.
	failures = 3
)

// added is a step that exploration adds to a scenario, in the form in which it is written.
type added struct {
	Inject         string `json:"inject,omitempty"`
	Kill           string `json:"kill,omitempty"`
	Heal           string `json:"heal,omitempty"`
	Settle         string `json:"settle,omitempty"`
	Sleep          string `json:"sleep,omitempty"`
	Controller     string `json:"controller,omitempty"`
	To             string `json:"to,omitempty"`
	BeforeDeleting string `json:"beforeDeleting,omitempty"`
	outcome.Step
	Times int    `json:"times,omitempty"`
	For   string `json:"for,omitempty"`
	Down  string `json:"down,omitempty"`
	Name  string `json:"name,omitempty"`
	// MayNotFire allows that a fix may remove the very request that was hit.
	MayNotFire bool `json:"mayNotFire,omitempty"`
}

// parse gives an added step a place in the scenario's file with no line, which no written step has.
func (s *subject) parse(step added) (scenario.Step, error) { return parseAdded(step, s.Scenario.File) }

func parseAdded(step added, file string) (scenario.Step, error) {
	text, err := json.Marshal(step)
	if err != nil {
		return scenario.Step{}, err
	}
	steps, err := scenario.ParseSteps(text, source.Position{File: file})
	if err != nil {
		return scenario.Step{}, err
	}
	steps[0].Position = source.Position{File: file}
	return steps[0], nil
}

func isPlanted(fault source.Position) bool { return fault.Line == 0 }

// act is one thing that a trial does: a step, or a rest at a checkpoint.
type act struct {
	stage int
	step  scenario.Step
	// own is the index of one of the scenario's own steps, or -1.
	own int
	// planted marks the step that is the fault.
	planted bool
	// span is set for a rest.
	span *outcome.Span
	// endsFault marks the rest after which the fault is over.
	endsFault bool
}

// hold is how long a plan's fault lasts, if it is one that lasts: long enough for all that its stages do.
func (p *plan) hold() time.Duration {
	const least = 600 * time.Millisecond
	switch p.fault {
	case apiproxy.CrashAfter, apiproxy.LoseReply:
		return 0
	case apiproxy.Rewind:
		// A trial ends it as soon as the controller has done with what it saw.
		return 4 * time.Second
	}
	busy := p.subject.busy[p.stage]
	if p.spans {
		busy += p.subject.busy[p.stage+1]
	}
	return (least + busy + min(busy, time.Second)).Round(100 * time.Millisecond)
}

func (p *plan) step(hold time.Duration) added {
	if p.fault == kill {
		return added{Kill: "controller/" + p.client, Down: hold.String(), Name: plantedName}
	}
	step := added{Inject: p.fault, BeforeDeleting: p.beforeDeleting, MayNotFire: true, Name: plantedName}
	if p.subject.needsClient(p.client) {
		step.Controller = p.client
	}
	if hold > 0 {
		step.For = hold.String()
	}
	if p.fault == apiproxy.Error {
		step.Times = failures
	}
	if p.fault == apiproxy.Rewind {
		step.To = rewindMark
	} else {
		step.When = &p.when
	}
	return step
}

// script lays a plan's fault into its scenario, but for the steps in omit.
func (p *plan) script(hold time.Duration, omit map[int]bool) (acts []act, err error) {
	s, rewinds := p.subject, p.fault == apiproxy.Rewind
	add := func(stage int, written added, planted bool) {
		step, parseErr := s.parse(written)
		acts, err = append(acts, act{stage: stage, step: step, own: -1, planted: planted}), cmp.Or(err, parseErr)
	}
	span, armed, pending := outcome.Span{}, false, false
	rest := func(stage int) {
		span.To = s.stages[stage].checkpoint
		acts = append(acts, act{stage: stage, own: -1, span: new(span), endsFault: pending})
		span, pending = outcome.Span{From: span.To, Restarted: span.Restarted}, false
	}
	plant := func(stage int) {
		add(stage, p.step(hold), true)
		armed, pending = true, true
		span.Stale = p.fault == apiproxy.Lag || p.fault == apiproxy.Skip || rewinds
		span.Restarted = p.restarts()
	}
	for i, stage := range s.stages {
		switch {
		case rewinds && i == p.since:
			add(i, added{Step: outcome.Step{Mark: rewindMark}}, false)
		case !rewinds && i == p.stage:
			plant(i)
		}
		for own := stage.from; own < stage.to; own++ {
			step := s.Scenario.Steps[own]
			if omit[own] || describesCleanRun(step) {
				continue
			}
			step, amendErr := s.allowFor(step, hold+2*s.took[own], armed)
			acts, err = append(acts, act{stage: i, step: step, own: own}), cmp.Or(err, amendErr)
		}
		switch {
		case stage.checkpoint == 0:
		case p.spans && i == p.stage:
			span.Over = stage.checkpoint
		default:
			rest(i)
		}
		if rewinds && i == p.stage {
			plant(i)
			rest(i)
		}
	}
	return acts, err
}

// allowFor lengthens a step's limit by the time that a fault and the recovery from it may take.
func (s *subject) allowFor(step scenario.Step, delay time.Duration, armed bool) (scenario.Step, error) {
	longer := func(key string, limit time.Duration) (scenario.Step, error) {
		return s.Scenario.Amend(step, map[string]string{key: (limit + delay + time.Second).Truncate(time.Second).String()})
	}
	var within time.Duration
	switch action := step.Action.Preview().(type) {
	case *scenario.Traffic:
		if action.MaxOutage > 0 {
			return longer("maxOutage", action.MaxOutage+s.patience)
		}
		return step, nil
	case *scenario.Wait:
		within = action.Within
	case *scenario.Delete:
		if !action.Wait {
			return step, nil
		}
		within = action.Within
	case *scenario.Order:
		within = action.Within
	case *scenario.SQL:
		if action.CEL == nil {
			return step, nil
		}
		within = action.Within
	case *scenario.Settle:
		if action.Within == 0 {
			return step, nil
		}
		within = action.Within
	default:
		return step, nil
	}
	if !armed {
		return step, nil
	}
	return longer("within", max(within, s.patience))
}
