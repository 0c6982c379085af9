package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// added is a step that exploration adds to a scenario, in the form in which it is written.
type added struct {
	// Verb and Target are the step's first key and its value, for a verb that has no field here.
	Verb    string `json:"-"`
	Target  string `json:"-"`
	Labels  string `json:"labels,omitempty"`
	Pick    int    `json:"pick,omitempty"`
	By      string `json:"by,omitempty"`
	OneWay  bool   `json:"oneWay,omitempty"`
	Percent int    `json:"percent,omitempty"`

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

// parse gives an added step a place in the scenario's file with no line, since it is not written there.
func (s *exploredScenario) parse(step added) (scenario.Step, error) {
	return parseAdded(step, s.Scenario.File)
}

func parseAdded(step added, file string) (scenario.Step, error) {
	text, err := json.Marshal(step)
	if err != nil {
		return scenario.Step{}, err
	}
	if step.Verb != "" {
		text = fmt.Appendf(nil, "{%q: %q, %s", step.Verb, step.Target, text[1:])
	}
	steps, err := scenario.ParseSteps(text, source.Position{File: file})
	if err != nil {
		return scenario.Step{}, err
	}
	steps[0].Position = source.Position{File: file}
	return steps[0], nil
}

// scriptOp is one thing that a trial does: a step, or the wait at a checkpoint.
type scriptOp struct {
	stage int
	step  scenario.Step
	// own is the index of one of the scenario's own steps, or -1.
	own int
	// planted marks the step that is the fault.
	planted bool
	// span is set for a checkpoint.
	span *outcome.Span
	// endsFault marks the checkpoint after which the fault is over.
	endsFault bool
}

// script lays a plan's fault into its scenario, but for the steps in omit.
func (p *plan) script(duration time.Duration, omit map[int]bool) (ops []scriptOp, err error) {
	s, edits := p.scenario, p.fault.edits(p, duration)
	span, armed, pending := outcome.Span{}, false, false
	checkpoint := func(stage int) {
		span.To = s.stages[stage].checkpoint
		ops = append(ops, scriptOp{stage: stage, own: -1, span: new(span), endsFault: pending})
		span, pending = outcome.Span{From: span.To, Restarted: span.Restarted, PodsFailed: span.PodsFailed, Upgrade: span.Upgrade}, false
	}
	apply := func(stage int, after bool) {
		for _, e := range edits {
			if e.stage != stage || e.after != after {
				continue
			}
			step, parseErr := s.parse(e.step)
			ops, err = append(ops, scriptOp{stage: stage, step: step, own: -1, planted: e.planted}), cmp.Or(err, parseErr)
			if e.planted {
				armed, pending = true, true
				span.Stale, span.Restarted, span.PodsFailed = p.has(staleView), p.has(restartsClient|changesVersion), p.has(hitsPods)
				if p.has(changesVersion) {
					span.Upgrade = &outcome.Upgrade{After: span.From}
				}
			}
			if after {
				checkpoint(stage)
			}
		}
	}
	for i, stage := range s.stages {
		apply(i, false)
		for own := stage.from; own < stage.to; own++ {
			step := s.Scenario.Steps[own]
			if omit[own] || describesCleanRun(step) {
				continue
			}
			step, amendErr := s.allowFor(step, duration+2*s.took[own], armed)
			ops, err = append(ops, scriptOp{stage: i, step: step, own: own}), cmp.Or(err, amendErr)
		}
		switch {
		case stage.checkpoint == 0:
		case p.spans && i == p.stage:
			span.Skipped = stage.checkpoint
		default:
			checkpoint(i)
		}
		apply(i, true)
	}
	return ops, err
}

// setting is the scenario on the control plane and the network that the plan's steps need.
// Its steps are for opening a run, and not for running.
func (p *plan) setting() (*scenario.Scenario, error) {
	setting := *p.scenario.Scenario
	setting.StartAt = p.firstVersion()
	for _, e := range p.fault.edits(p, p.duration()) {
		step, err := p.scenario.parse(e.step)
		if err != nil {
			return nil, err
		}
		setting.Steps = append(slices.Clone(setting.Steps), step)
	}
	return &setting, nil
}

// allowFor lengthens a step's limit by the time that a fault and the recovery from it may take.
func (s *exploredScenario) allowFor(step scenario.Step, delay time.Duration, armed bool) (scenario.Step, error) {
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
		operation := step.Operation()
		if operation == nil || operation.Limit() == 0 {
			return step, nil
		}
		within = operation.Limit()
	}
	if !armed {
		return step, nil
	}
	return longer("within", max(within, s.patience))
}
