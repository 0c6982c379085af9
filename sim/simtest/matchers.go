package simtest

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/inline"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// HaveCondition is the option `condition`: "Ready" or "Ready=False". A condition
// that was observed at an earlier generation does not count.
func HaveCondition(condition string) types.GomegaMatcher {
	wanted, parseErr := parseCondition(condition, inline.Caller())
	return &matcher{wanted: "have the condition " + condition, judge: func(_ client.Object, content map[string]any) ([]string, error) {
		if parseErr != nil {
			return nil, parseErr
		}
		if why := check.ConditionMismatch(content, wanted.Type, wanted.Status); why != "" {
			return []string{why}, nil
		}
		return nil, nil
	}}
}

// parseCondition reads a condition as a scenario's would be read. One that is
// mistyped must be an error, or its negation would always hold.
func parseCondition(condition string, at source.Position) (scenario.Condition, error) {
	steps, err := scenario.ParseSteps(fmt.Appendf(nil, "{expect: object, condition: %q}", condition), at)
	if err != nil {
		return scenario.Condition{}, err
	}
	return steps[0].Action.Preview().(*scenario.Wait).Condition, nil
}

// HaveSubset is the option `match`, written in YAML: maps match by key, and each
// listed element must match a different element, in any order.
func HaveSubset(pattern string) types.GomegaMatcher {
	at := inline.Caller()
	documents, parseErr := yamlfile.Parse([]byte(inline.Dedent(pattern)), at)
	if parseErr == nil && (len(documents) != 1 || documents[0].Kind != yamlfile.Map) {
		parseErr = at.Errorf("the pattern must be one map")
	}
	return &matcher{wanted: "match " + strings.TrimSpace(inline.Dedent(pattern)), judge: func(object client.Object, content map[string]any) ([]string, error) {
		if parseErr != nil {
			return nil, parseErr
		}
		fields, err := manifest.Fields(documents[0], object.GetObjectKind().GroupVersionKind().Kind)
		if err != nil {
			return nil, err
		}
		shape := kinds.ShapeOf(object)
		if err := shape.Admits(fields); err != nil {
			return nil, at.Errorf("%w", err)
		}
		return check.Mismatches(fields, content, shape), nil
	}}
}

// SatisfyCEL is the option `cel`, in which the object is `self`. An expression that
// has no value, as when a field is missing, neither matches nor fails to.
func SatisfyCEL(expression string) types.GomegaMatcher {
	program, compileErr := expr.Compile(expression)
	return &matcher{wanted: "satisfy " + expression, judge: func(_ client.Object, content map[string]any) ([]string, error) {
		if compileErr != nil {
			return nil, compileErr
		}
		scope := expr.Scope{}.With("self", content)
		if holds, err := program.Holds(scope); holds || err != nil {
			return nil, err
		}
		reasons := []string{"it is false"}
		for _, operand := range program.Operands() {
			if value, err := operand.Eval(scope); err == nil {
				reasons = append(reasons, fmt.Sprintf("%s is %s", operand, expr.Text(value)))
			}
		}
		return reasons, nil
	}}
}

// matcher judges a typed or an unstructured object.
type matcher struct {
	wanted string
	// judge gives the reasons why the object is not as wanted.
	judge func(object client.Object, content map[string]any) ([]string, error)

	name    string
	reasons []string
}

func (m *matcher) Match(actual any) (bool, error) {
	object, isObject := actual.(client.Object)
	if !isObject {
		return false, fmt.Errorf("want a pointer to a Kubernetes object, got %T", actual)
	}
	if value := reflect.ValueOf(object); value.Kind() == reflect.Pointer && value.IsNil() {
		return false, errors.New("want a Kubernetes object, got nil")
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return false, err
	}
	m.name = object.GetName()
	m.reasons, err = m.judge(object, content)
	return err == nil && len(m.reasons) == 0, err
}

func (m *matcher) FailureMessage(any) string {
	return report.Inert(fmt.Sprintf("Expected %q to %s\n  %s", m.name, m.wanted, strings.Join(m.reasons, "\n  ")))
}

func (m *matcher) NegatedFailureMessage(any) string {
	return fmt.Sprintf("Expected %q not to %s", m.name, m.wanted)
}
