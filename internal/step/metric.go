package step

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func runMetric(ctx context.Context, env *Env, _ *Step, action *scenario.Metric) error {
	began, within := time.Now(), env.Objects.within(action.Within)
	var seen []string
	var scraped bool
	var unanswered error
	err := poll(ctx, within, func(bounded context.Context) (bool, error) {
		parties, err := env.Parties.controllers().ResolveWithin(ctx, action.Ref, began, within)
		if err != nil {
			return true, err
		}
		samples, err := scrape(bounded, env, parties)
		if down := new(scrapeError); errors.As(err, &down) {
			if bounded.Err() == nil || unanswered == nil {
				unanswered = err
			}
			// A sample can only be said to be missing from a replica that answers.
			if samples == nil {
				return false, nil
			}
		} else if err != nil {
			return true, err
		}
		scraped = true
		var met bool
		met, seen, err = judgeSamples(env, action, samples)
		return met, err
	})
	switch {
	case !errors.Is(err, errExpired):
		return err
	case !scraped:
		return fmt.Errorf("no answer within %s: %w", within, unanswered)
	}
	return violated(fmt.Sprintf("not met within %s", within), seen...)
}

// judgeSamples says whether the step is met and, if not, what is there.
func judgeSamples(env *Env, action *scenario.Metric, samples model.Vector) (met bool, seen []string, err error) {
	var names, others []string
	for _, sample := range samples {
		name := string(sample.Metric[model.MetricNameLabel])
		names = append(names, name)
		if name != action.Series {
			continue
		}
		line := fmt.Sprintf("%s is %s", sample.Metric, sample.Value)
		if !hasLabels(sample, action.Labels) {
			others = append(others, "with other labels: "+line)
			continue
		}
		holds := true
		if action.CEL != nil {
			if holds, err = action.CEL.Holds(env.Objects.scope().With("value", float64(sample.Value))); err != nil {
				return false, nil, invalidf("%w", err)
			}
		}
		met, seen = met || holds, append(seen, line)
	}
	if len(seen) == 0 {
		seen = append([]string{"there is no such sample"}, others...)
		if len(others) == 0 {
			seen[0] += check.Suggest(action.Series, names)
		}
	}
	return met != action.Missing, seen, nil
}

func hasLabels(sample *model.Sample, labels map[string]string) bool {
	for name, value := range labels {
		if string(sample.Metric[model.LabelName(name)]) != value {
			return false
		}
	}
	return true
}

// scrapeError is a replica that did not answer, as one that is starting does not.
type scrapeError struct{ error }

// scrape returns the samples of the replicas that answer; nil if none does.
func scrape(ctx context.Context, env *Env, parties []history.Party) (samples model.Vector, unanswered error) {
	for _, party := range parties {
		body, err := env.Parties.controllers().Scrape(ctx, party)
		if invalid := new(source.Error); errors.As(err, &invalid) {
			return nil, err
		}
		if err != nil {
			unanswered = &scrapeError{err}
			continue
		}
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(bytes.NewReader(body))
		if err != nil {
			return nil, fmt.Errorf("the metrics of %s are not in Prometheus's text format: %w", party, err)
		}
		if samples == nil {
			samples = model.Vector{}
		}
		for _, name := range slices.Sorted(maps.Keys(families)) {
			more, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, families[name])
			if err != nil {
				return nil, fmt.Errorf("the metrics of %s: %w", party, err)
			}
			samples = append(samples, more...)
		}
	}
	return samples, unanswered
}
