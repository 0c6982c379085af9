package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/explore"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner/batch"
)

// Search bounds [Explore]. The zero value tries every plan.
type Search struct {
	// Faults are those of --faults, such as crash, error and rewind. None means all but the faults
	// of nodes, disks and networks, such as drain and power-cut, and upgrade.
	Faults []string
	// Plans and Time are the budget: no plan is started beyond either. Zero sets no limit.
	Plans int
	Time  time.Duration
	// Patience is how long a controller has to recover from a fault, as for --patience.
	Patience time.Duration
}

// Exploration is what [Explore] did and found. The values of Secrets are redacted.
type Exploration struct {
	// Fired counts those of the plans that ran whose fault took effect.
	Planned, Ran, Fired int
	Findings            []Finding

	text  string
	clean bool
}

// Finding is a fault that broke a scenario, and did so again.
type Finding struct {
	// File is a scenario that fails until the bug is fixed.
	File           string
	Fault, Summary string
}

// String gives the exploration as `seatrial explore` sums it up.
func (e Exploration) String() string { return e.text }

// Err is nil if faults fired and none broke anything. Otherwise it reads as String does.
func (e Exploration) Err() error {
	if e.clean {
		return nil
	}
	return errors.New(e.text)
}

// Explore looks for the faults that break the passing scenarios in files and
// directories. Findings and the report go to a new directory in [Options.Out], or
// else in the system's temporary one, which is removed if there is nothing to look
// at. The error is about the input or that directory: a finding is a result.
func Explore(ctx context.Context, options Options, search Search, paths ...string) (Exploration, error) {
	bounds := explore.Options{Faults: search.Faults, Budget: explore.Budget{Plans: search.Plans, Time: search.Time}, Patience: search.Patience}
	if err := bounds.Validate(); err != nil {
		return Exploration{}, err
	}
	scenarios, err := Load(options, paths...)
	if err != nil {
		return Exploration{}, err
	}
	h, jobs := scenarios[0].harness, make([]batch.Job, len(scenarios))
	for i, s := range scenarios {
		jobs[i] = s.job
	}
	out, err := openNew(cmp.Or(h.out, os.TempDir()))
	if err != nil {
		return Exploration{}, err
	}
	silent := report.NewTerminal(io.Discard, report.TerminalOptions{})
	defer silent.Close()

	began := time.Now()
	r := explore.Explore(ctx, &batch.Batch{Pool: h.pool, MySQL: h.options.MySQL, Funcs: h.options.Funcs, Out: out, Terminal: silent}, jobs, bounds)
	r.Seed, r.Seconds = h.options.Seed, time.Since(began).Seconds()
	if r.ExitStatus() == report.ExitPassed && len(r.Exploration.Unrepeated) == 0 {
		return explorationOf(r, ""), errors.Join(out.Close(), os.RemoveAll(out.Path()))
	}
	return explorationOf(r, out.Path()), errors.Join(out.Write(r), out.Close())
}

func openNew(parent string) (*report.Directory, error) {
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "seatrial-explore-")
	if err != nil {
		return nil, err
	}
	return report.Open(dir)
}

func explorationOf(r report.Report, out string) Exploration {
	var text strings.Builder
	for _, run := range r.Runs {
		if run.Verdict != verdict.Pass || len(run.Warnings) > 0 {
			fmt.Fprint(&text, report.RunText(run, out))
		}
	}
	terminal := report.NewTerminal(&text, report.TerminalOptions{Out: out})
	terminal.Summary(r)
	terminal.Close()
	e := Exploration{
		Planned: r.Exploration.Planned, Ran: r.Exploration.Ran, Fired: r.Exploration.Fired,
		text: strings.TrimSpace(text.String()), clean: r.ExitStatus() == report.ExitPassed,
	}
	for _, finding := range r.Exploration.Findings {
		e.Findings = append(e.Findings, Finding{File: finding.File, Fault: finding.Fault, Summary: finding.Summary})
	}
	return e
}
