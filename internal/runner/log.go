package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/logbook"
	"github.com/seatrial/seatrial/internal/scenario"
)

func (r *Run) log(ctx context.Context, action *scenario.Log) error {
	var after time.Time
	if action.Since != "" {
		start, err := r.since(action.Since)
		if err != nil {
			return err
		}
		after = start.at
	}
	within := r.within(action.Within)
	expired := time.After(within)
	read := map[string]int{}
	for {
		grown := r.logs.Grown()
		sources, pods, err := r.logSources(ctx, action.Ref)
		if err != nil {
			return err
		}
		for _, source := range sources {
			var lines []logbook.Line
			lines, read[source], _ = r.logs.Follow(source, read[source])
			if slices.ContainsFunc(lines, func(line logbook.Line) bool { return !line.At.Before(after) && action.Matches.MatchString(line.Text) }) {
				return r.bind(action.Binding, slices.DeleteFunc(pods, func(pod *check.Object) bool { return !writes(r.podParty(pod), source) }))
			}
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-expired:
			return violated(fmt.Sprintf("no line matched /%s/ within %s", action.Matches, within), r.logEnds(sources)...)
		}
	}
}

// logSources returns the logs of what a reference chooses now. A named pod need not exist any more, or yet.
func (r *Run) logSources(ctx context.Context, ref scenario.Ref) ([]string, []*check.Object, error) {
	if _, err := r.catchUp(ctx); err != nil {
		return nil, nil, err
	}
	parties, pods, err := r.parties(ctx, ref)
	if nothing := new(nothingChosen); errors.As(err, &nothing) {
		parties, err = []string{"pod/" + ref.Name}, nil
	}
	return slices.DeleteFunc(r.logs.Sources(), func(source string) bool {
		return !slices.ContainsFunc(parties, func(party string) bool { return writes(party, source) })
	}), pods, err
}

// writes reports whether a log's source is the party or one of its containers.
func writes(party, source string) bool {
	return source == party || strings.HasPrefix(source, party+"/")
}

func (r *Run) logEnds(sources []string) []string {
	if len(sources) == 0 {
		return []string{"it has written nothing"}
	}
	const lines = 5
	var details []string
	for _, source := range sources {
		details = append(details, source+" ends with:")
		for _, line := range r.logs.Tail(source, lines) {
			details = append(details, "  "+line.Text)
		}
	}
	return details
}
