package explore

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/report"
)

// DefaultPatience is as long as a step waits by default.
const DefaultPatience = 30 * time.Second

// Options bound an exploration. The zero value runs every plan of the default faults.
type Options struct {
	// Faults are some of Families; none means all but those that are tried only on request.
	Faults []string
	Budget Budget
	// Shard is nil for all of the plans.
	Shard *report.Shard
	// Patience is how long a controller has to recover once a fault is over, besides
	// its `resync`. Zero means DefaultPatience.
	Patience time.Duration
	// Unshared gives each plan a run of its own.
	Unshared bool
	// Log, if set, gets a line for each plan that has run, one at a time.
	Log io.Writer
}

// Validate reports a mistake in the options.
func (o Options) Validate() error {
	for _, family := range o.Faults {
		if !slices.Contains(Families(), family) {
			return fmt.Errorf("there is no fault %q to explore; choose among %s", family, strings.Join(Families(), ", "))
		}
	}
	if o.Patience < 0 || o.Budget.Plans < 0 || o.Budget.Time < 0 {
		return errors.New("neither the patience nor the budget can be negative")
	}
	return nil
}

// wants reports whether a plan is of the faults that were asked for.
func (o Options) wants(p *plan) bool {
	switch {
	case len(o.Faults) == 0:
		return !isOnRequest(p.family())
	case slices.Equal(o.Faults, []string{pair}):
		// The second fault is chosen by what a first one does.
		return slices.Contains([]string{pair, crash, apiproxy.Error}, p.family())
	}
	return slices.Contains(o.Faults, p.family())
}

// Budget says when to start no more plans. A zero field sets no limit.
type Budget struct {
	Plans int
	// Time counts from when the baselines are done.
	Time time.Duration
}

// ParseBudget reads a number of plans or a duration.
func ParseBudget(text string) (Budget, error) {
	if plans, err := strconv.Atoi(text); err == nil && plans > 0 {
		return Budget{Plans: plans}, nil
	}
	if limit, err := time.ParseDuration(text); err == nil && limit > 0 {
		return Budget{Time: limit}, nil
	}
	return Budget{}, errors.New("want a number of plans or a duration, above zero, such as 100 or 5m")
}
