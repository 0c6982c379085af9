package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func isRandom(step scenario.Step) bool { return step.Traits().IsRandom() }

// unroll gives a scenario's steps with the choices that the seed made in one run
// written out, so that taking a fault away does not change the others.
func unroll(s *scenario.Scenario, entries []history.Entry) (steps []scenario.Step, err error) {
	for index, step := range s.Steps {
		during := entriesOf(entries, index)
		unrolled := []scenario.Step{step}
		if chaos, isChaos := step.Action.Preview().(*scenario.Chaos); isChaos && len(during) > 0 {
			unrolled, err = unrollChaos(s, chaos, during, entries)
		} else if picks := picksOf([]scenario.Step{step}, during); len(picks) == 1 {
			unrolled[0], err = s.Amend(step, picks[0].pinned(entries))
		}
		if err != nil {
			return nil, err
		}
		steps = append(steps, unrolled...)
	}
	return steps, nil
}

// entriesOf returns what was recorded from a step's beginning to its end.
func entriesOf(entries []history.Entry, index int) []history.Entry {
	at := func(phase history.Phase) int {
		return slices.IndexFunc(entries, func(e history.Entry) bool { return e.Step != nil && e.Step.Index == index && e.Step.Phase == phase })
	}
	switch began, ended := at(history.Began), at(history.Ended); {
	case began < 0:
		return nil
	case ended < 0:
		return entries[began:]
	default:
		return entries[began : ended+1]
	}
}

// pick is one use of a fault step.
type pick struct {
	step    scenario.Step
	parties []history.Party
	began   time.Time
	// ended is zero if the fault outlasted the entries.
	ended time.Time
	fired bool
}

// picksOf finds the uses of the given steps. One that hits several parties is recorded as a fault for each.
func picksOf(steps []scenario.Step, entries []history.Entry) (picks []*pick) {
	byID := map[int]*pick{}
	for _, entry := range entries {
		fault := entry.Fault
		if fault == nil {
			continue
		}
		i := slices.IndexFunc(steps, func(step scenario.Step) bool { return step.Position == fault.Position })
		switch p := byID[fault.ID]; {
		case i < 0:
		case fault.Phase == history.Began:
			if len(picks) == 0 || !picks[len(picks)-1].continues(fault) {
				picks = append(picks, &pick{step: steps[i], began: entry.At, fired: steps[i].Traits().Keeps != scenario.KeptArmed})
			}
			p = picks[len(picks)-1]
			byID[fault.ID], p.parties = p, append(p.parties, fault.Parties...)
		case p == nil:
		case fault.Phase == history.Fired:
			p.fired = true
		default:
			p.ended = entry.At
		}
	}
	return picks
}

func (p *pick) continues(fault *history.Fault) bool {
	traits := p.step.Traits()
	target := traits.Target
	return p.step.Position == fault.Position && target != nil && len(fault.Parties) == 1 &&
		!slices.Contains(p.parties, fault.Parties[0]) && (target.Pick == 0 || len(p.parties) < target.Pick) &&
		target.Ref.Replica == "" && traits.Keeps != scenario.KeptImpaired
}

// pinned gives the keys that aim a step with `pick: 1` at what it picked, if that has the same name in every run.
func (p *pick) pinned(entries []history.Entry) map[string]string {
	if target := p.step.Traits().Target; target == nil || target.Pick != 1 || len(p.parties) == 0 || isGenerated(p.parties[0], entries) {
		return map[string]string{}
	}
	return map[string]string{p.step.Verb: p.parties[0].String(), "pick": "", "labels": ""}
}

func isGenerated(party history.Party, entries []history.Entry) bool {
	return slices.ContainsFunc(entries, func(e history.Entry) bool {
		var pod metav1.PartialObjectMetadata
		if e.Change == nil || e.Change.String() != party.String() || e.Change.Decode(&pod) != nil {
			return false
		}
		// A StatefulSet's pods have a prefix too, and an ordinal after it.
		return pod.GenerateName != "" && strings.Trim(strings.TrimPrefix(pod.Name, pod.GenerateName), "0123456789") != ""
	})
}

// unrollChaos writes each pick as a step, with the sleeps and heals that give it the time that it had.
func unrollChaos(s *scenario.Scenario, chaos *scenario.Chaos, during, entries []history.Entry) (steps []scenario.Step, err error) {
	type event struct {
		at   time.Time
		step scenario.Step
	}
	var events []event
	parse := func(written added) scenario.Step {
		step, parseErr := parseAdded(written, s.File)
		err = cmp.Or(err, parseErr)
		return step
	}
	began, ended := during[0].At, during[len(during)-1].At
	for n, p := range picksOf(chaos.Faults, during) {
		if !p.fired {
			continue
		}
		keys, name := p.pinned(entries), ""
		if !p.step.Traits().Momentary {
			name = fmt.Sprintf("chaos-%d-%d", during[0].Step.Index, n+1)
			events = append(events, event{cmp.Or(p.ended, ended), parse(added{Heal: name})})
		}
		keys["name"] = name
		// With other faults taken away it may meet nobody, and that is no reason to keep them.
		keys["mayNotFire"] = "true"
		if _, isDrain := p.step.Action.Preview().(*scenario.Drain); isDrain {
			keys["wait"] = "false"
		}
		step, amendErr := s.Amend(p.step, keys)
		step.Name = name
		events, err = append(events, event{p.began, step}), cmp.Or(err, amendErr)
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	const grain = 50 * time.Millisecond
	sleepUntil := func(at time.Time) {
		if gap := at.Sub(began).Round(grain); gap > 0 {
			steps, began = append(steps, parse(added{Sleep: gap.String()})), began.Add(gap)
		}
	}
	for _, e := range events {
		sleepUntil(e.at)
		steps = append(steps, e.step)
	}
	sleepUntil(ended)
	return steps, err
}
