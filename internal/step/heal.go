package step

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/scenario"
)

func runHeal(ctx context.Context, env *Env, _ *Step, heal *scenario.Heal) error {
	named := func(f *fault) bool { return heal.Name == "all" || f.step.Name == heal.Name }
	if heal.Name != "all" && !slices.ContainsFunc(env.Faults.list(), named) && !slices.Contains(env.excused, heal.Name) {
		return invalidf("no earlier fault step has the name %q", heal.Name)
	}
	_, err := env.Faults.endWhere(ctx, named)
	return err
}
