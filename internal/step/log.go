package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runLog(ctx context.Context, env *Env, _ *Step, action *scenario.Log) error {
	var after time.Time
	if action.Since != "" {
		start, err := env.Objects.since(action.Since)
		if err != nil {
			return err
		}
		after = start.at
	}
	began, within := time.Now(), env.Objects.within(action.Within)
	matches := func(line logbook.Line) bool {
		return !line.At.Before(after) && !launcher.IsNote(line) && action.Matches.MatchString(line.Text)
	}
	expired := time.After(within)
	read := map[string]int{}
	for lastLook := false; ; {
		grown := env.Logs.Grown()
		parties, pods, changed, err := logParties(ctx, env, action.Ref, began, within)
		if err != nil {
			return err
		}
		sources := slices.DeleteFunc(env.Logs.Sources(), func(source string) bool {
			return !slices.ContainsFunc(parties, func(party history.Party) bool { return party.Wrote(source) })
		})
		for _, source := range sources {
			var lines []logbook.Line
			lines, read[source], _ = env.Logs.Follow(source, read[source])
			if at := slices.IndexFunc(lines, matches); at >= 0 && action.Missing {
				return violated(fmt.Sprintf("a line matches /%s/", action.Matches), source+": "+lines[at].Text)
			} else if at >= 0 {
				return env.Objects.bind(action.Binding, slices.DeleteFunc(pods, func(pod *check.Object) bool { return !env.Parties.podParty(pod).Wrote(source) }))
			}
		}
		if action.Missing {
			return nil
		}
		if lastLook {
			return violated(fmt.Sprintf("no line matched /%s/ within %s", action.Matches, within), logEnds(env, sources)...)
		}
		select {
		case <-grown:
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-expired:
			lastLook = true
		}
	}
}

// logParties returns whom a reference stands for now and, if they are pods, a channel that
// is closed once it may choose others. A named pod need not exist any more, or yet.
func logParties(ctx context.Context, env *Env, ref scenario.Ref, began time.Time, within time.Duration) (parties []history.Party, pods []*check.Object, changed <-chan struct{}, err error) {
	if ref.Kind == scenario.KindController {
		parties, err = env.Parties.controllers().ResolveWithin(ctx, ref, began, within)
		return parties, nil, nil, err
	}
	_, changed = env.Objects.history.Since(env.Objects.view.next)
	if _, err := env.Objects.CatchUp(ctx); err != nil {
		return nil, nil, nil, err
	}
	parties, pods, err = env.Parties.resolve(ctx, ref)
	if errors.As(err, new(*nothingChosen)) {
		parties, err = []history.Party{history.PodParty(env.Parties.podName(history.Key{Namespace: cmp.Or(ref.Namespace, env.Objects.namespace), Name: ref.Name}))}, nil
	}
	return parties, pods, changed, err
}

func logEnds(env *Env, sources []string) []string {
	if len(sources) == 0 {
		return []string{"it has written nothing"}
	}
	const lines = 5
	var details []string
	for _, source := range sources {
		details = append(details, source+" ends with:")
		for _, line := range env.Logs.Tail(source, lines) {
			details = append(details, "  "+line.Text)
		}
	}
	return details
}
