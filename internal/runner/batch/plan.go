package batch

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/secret"
)

// Job is one run that is to be made.
type Job struct {
	Scenario *scenario.Scenario
	Name     string
	Seed     int64
	// Replay is the command line that makes the same run.
	Replay string
	// Earlier are the histories of other runs of it, whose Secrets its outputs must not show either.
	Earlier [][]history.Entry

	// plan is nil if Replay is not a plan's.
	plan *Plan
}

// Plan says how often, and which of, the chosen scenarios are run.
type Plan struct {
	// Seed is the first repetition's. Each further one has the next.
	Seed int64
	// Repeat is 1 if it is zero.
	Repeat int
	// Shard is nil for all of the work.
	Shard *report.Shard
	// Set and Flags are what a replay needs besides the file and the seed.
	Set   map[string]string
	Flags []string
}

// NewSeed is for a command that is given none. It is short, since people type it to replay a run.
func NewSeed() int64 { return 1 + rand.Int64N(99_999) }

// Jobs deals the runs out to the shards in turn, and returns those of the plan's.
// Every scenario comes once before any is repeated.
func (p Plan) Jobs(scenarios []*scenario.Scenario) []Job {
	var jobs []Job
	for i := range max(1, p.Repeat) * len(scenarios) {
		if p.Shard != nil && i%p.Shard.Count != p.Shard.Index {
			continue
		}
		s, repetition := scenarios[i%len(scenarios)], i/len(scenarios)
		job := p.Job(s, p.Seed+int64(repetition))
		if p.Repeat > 1 {
			job.Name += fmt.Sprintf("#%d", repetition+1)
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// Job is the run of one scenario with one seed.
func (p Plan) Job(s *scenario.Scenario, seed int64) Job {
	return Job{Scenario: s, Name: s.Name, Seed: seed, Replay: p.Replay(s, seed), plan: &p}
}

// Replay gives the command line that runs one scenario with one seed. Where a
// --set is a Secret's value it has secret.Blank, which the loader asks to have replaced.
func (p Plan) Replay(s *scenario.Scenario, seed int64) string { return p.replay(s, seed, s.Secrets()) }

func (p Plan) replay(s *scenario.Scenario, seed int64, secrets secret.Set) string {
	words := []string{"seatrial", "run", s.File}
	if suffix := s.Suffix(secrets); suffix != "" {
		words = append(words, "--run", regexp.QuoteMeta(suffix))
	} else if start := strings.IndexByte(s.Name, '['); start >= 0 && strings.HasSuffix(s.Name, "]") && !strings.Contains(s.HideIn(s.Name, secrets), secret.Blank) {
		words = append(words, "--run", regexp.QuoteMeta(s.Name[start:]))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Set)) {
		// --set refuses a name that no scenario has, and another file may be the one that has it.
		switch value, used := s.Vars[name]; {
		case s.Withholds(name), used && (secrets.In(p.Set[name]) || secrets.In(expr.Text(value))):
			words = append(words, "--set", name+"="+secret.Blank)
		case used:
			words = append(words, "--set", name+"="+p.Set[name])
		}
	}
	words = append(slices.Concat(words, s.Flags, p.Flags), "--seed", fmt.Sprint(seed))
	for i, word := range words {
		words[i] = report.ShellQuote(word)
	}
	return strings.Join(words, " ")
}
