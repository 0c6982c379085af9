package explore

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// added is a step that exploration adds to a scenario, in the form in which it is written.
type added struct {
	// Verb and Target are the step's first key and its value, for a verb that has no field here.
	Verb     string  `json:"-"`
	Target   string  `json:"-"`
	Labels   string  `json:"labels,omitempty"`
	Pick     int     `json:"pick,omitempty"`
	By       string  `json:"by,omitempty"`
	OneWay   bool    `json:"oneWay,omitempty"`
	Percent  int     `json:"percent,omitempty"`
	Merge    rawJSON `json:"merge,omitempty"`
	SpareAPI bool    `json:"spareAPI,omitempty"`
	Refuse   bool    `json:"refuse,omitempty"`
	Nth      int     `json:"nth,omitempty"`

	Inject         string `json:"inject,omitempty"`
	Kill           string `json:"kill,omitempty"`
	Heal           string `json:"heal,omitempty"`
	Await          string `json:"await,omitempty"`
	Settle         string `json:"settle,omitempty"`
	Sleep          string `json:"sleep,omitempty"`
	Controller     string `json:"controller,omitempty"`
	To             string `json:"to,omitempty"`
	BeforeDeleting string `json:"beforeDeleting,omitempty"`
	outcome.Step
	Code  int    `json:"code,omitempty"`
	Times int    `json:"times,omitempty"`
	Lasts string `json:"lasts,omitempty"`
	For   string `json:"for,omitempty"`
	Down  string `json:"down,omitempty"`
	Name  string `json:"name,omitempty"`
	// MayNotFire allows that a fix may remove the very request that was hit.
	MayNotFire bool `json:"mayNotFire,omitempty"`
}

// rawJSON is json.RawMessage in a form that can be compared.
type rawJSON string

func (text rawJSON) MarshalJSON() ([]byte, error) { return []byte(text), nil }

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
