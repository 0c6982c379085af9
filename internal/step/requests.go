package step

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runRequests(ctx context.Context, env *Env, _ *Step, action *scenario.Requests) error {
	parties, _, err := env.Parties.resolve(ctx, action.Ref)
	if err != nil {
		return err
	}
	if err := knownResource(env, action.When); err != nil {
		return err
	}
	var start point
	if action.Since != "" {
		if start, err = env.Objects.since(action.Since); err != nil {
			return err
		}
	}
	env.Objects.AwaitRequests(ctx)
	// A request is recorded when it is answered, and belongs to the time when it was sent.
	entries := slices.DeleteFunc(slices.Clone(env.Objects.history.Entries()[start.seq:]), func(e history.Entry) bool {
		return e.Request != nil && e.At.Add(-e.Request.Took).Before(start.at)
	})
	count, counts := 0, map[string]int{}
	for _, entry := range entries {
		request := entry.Request
		if request != nil && slices.Contains(parties, request.Party) && apiproxy.Matches(action.When, request) && (request.Accepted() || !action.Accepted) {
			count++
			counts[apiproxy.Describe(request)]++
		}
	}
	switch {
	case action.Min != nil && count < *action.Min:
		return violated(fmt.Sprintf("want at least %d, got %d", *action.Min, count), nearest(action.When, entries, "the nearest requests:")...)
	case action.Max != nil && count > *action.Max:
		const most = 8
		var details []string
		for _, request := range slices.Sorted(maps.Keys(counts)) {
			details = append(details, fmt.Sprintf("%d x %s", counts[request], request))
		}
		return violated(fmt.Sprintf("want at most %d, got %d", *action.Max, count), details[:min(most, len(details))]...)
	}
	return nil
}

// knownResource keeps a mistyped resource from passing as one that was never asked for.
func knownResource(env *Env, when scenario.When) error {
	if when.Resource == "" {
		return nil
	}
	word, _, _ := strings.Cut(when.Resource, "/")
	kind, err := env.Objects.kinds.Resolve(word)
	if name, _, _ := strings.Cut(word, "."); err == nil && !strings.EqualFold(name, kind.Resource) {
		return invalidf("`resource` takes the plural that requests use: write %q, not %q", kind.Resource, name)
	}
	if err != nil || when.Name == "" {
		return err
	}
	// A glob's wildcards stand for some letter. With a class or an escape, it is not judged.
	if !strings.ContainsAny(when.Name, `[\`) && kind.AdmitName(strings.NewReplacer("*", "a", "?", "a").Replace(when.Name)) != nil {
		return invalidf("%w", kind.AdmitName(when.Name))
	}
	return nil
}

func nearest(when scenario.When, entries []history.Entry, heading string) []string {
	requests := apiproxy.Nearest(when, entries)
	if len(requests) == 0 {
		return []string{heading + " there were none"}
	}
	lines := []string{heading}
	for _, request := range requests {
		lines = append(lines, "  "+request)
	}
	return lines
}
