package expr

import (
	"errors"
	"fmt"

	"github.com/google/cel-go/interpreter"
)

// The limits of work, in operations: that of one evaluation, and that of a Budget.
const (
	CostLimit   = 2_000_000
	BudgetLimit = 5 * CostLimit
)

// work is time and memory on one scale. A unit is about what it takes to evaluate
// one node of an expression, or to keep eight bytes. It is a float so that the
// product of two sizes cannot wrap around.
type work float64

const (
	// operation is what the limits count: a call, with the nodes that feed it.
	operation work = 5
	oneLimit       = CostLimit * operation
)

// ErrTooCostly is in every refusal of work that would go past a limit.
var ErrTooCostly = errors.New("too costly")

// Budget bounds what many expressions take together, since aliases and matrices
// repeat one that is within its own limit. The zero value is a full budget, and a
// nil one is never spent. It is not safe for concurrent use.
type Budget struct {
	spent work
	// What has been compiled is paid for once.
	programs map[string]*Program
	patterns map[string]*pattern
}

// meter returns the meter of one piece of work.
func (b *Budget) meter() meter {
	if b == nil {
		return meter{limit: oneLimit}
	}
	return meter{limit: min(oneLimit, BudgetLimit*operation-b.spent), budget: b}
}

// Compile is the package's Compile, at the budget's expense.
func (b *Budget) Compile(text string) (*Program, error) {
	if b == nil {
		return Compile(text)
	}
	program, known := b.programs[text]
	// Whoever asks for a program goes through its text.
	cost := work(len(text)) / 4
	if !known {
		var err error
		if program, err = Compile(text); err != nil {
			b.spent += min(work(len(text)), MaxLength) * perCharacter
			if b.spent > BudgetLimit*operation {
				return nil, spentError(text)
			}
			return nil, err
		}
		if b.programs == nil {
			b.programs = map[string]*Program{}
		}
		b.programs[text], cost = program, program.compileCost
	}
	if b.spent += cost; b.spent > BudgetLimit*operation {
		return nil, spentError(text)
	}
	return program, nil
}

func spentError(text string) error {
	return fmt.Errorf("%q is %w after those before it: together, expressions may take %d operations", shorten(text), ErrTooCostly, BudgetLimit)
}

// meter is paid before work is done. cel-go's own cost tracker will not do: it
// charges a call once that has returned, charges 1 where the arguments' types were
// not known beforehand, and itself takes quadratic time over a long loop.
type meter struct {
	spent, limit work
	budget       *Budget
}

// afford pays, and reports whether that was within the limit.
func (m *meter) afford(cost work) bool {
	if m.budget != nil {
		m.budget.spent += max(0, min(cost, m.limit-m.spent))
	}
	m.spent += cost
	return !m.overdrawn()
}

func (m *meter) overdrawn() bool { return m.spent > m.limit }

// pay is afford inside an evaluation, which it ends at the limit.
func (m *meter) pay(cost work) {
	if !m.afford(cost) {
		cancel()
	}
}

// cancel ends an evaluation as cel-go's own limits do. An error value would not:
// || and && swallow those.
func cancel() {
	panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: ErrTooCostly.Error()})
}

// refusal is the error of an overdrawn meter. what names the piece of work.
func (m *meter) refusal(text, what string) error {
	if m.limit < oneLimit && m.spent <= oneLimit {
		return spentError(text)
	}
	return fmt.Errorf("%q is %w: %s may take %d operations", shorten(text), ErrTooCostly, what, CostLimit)
}
