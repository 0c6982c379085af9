package batch

import (
	"slices"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/report/redact"
	"github.com/seatrial/seatrial/internal/runner"
)

// Redactor knows the Secrets of the job's scenario, of its earlier runs and of the given histories.
func (j Job) Redactor(histories ...[]history.Entry) *redact.Redactor {
	return redact.Of(j.Scenario, slices.Concat(histories, j.Earlier)...)
}

// Redact redacts the outcome of one of the job's runs, its name and its replay line too.
func (j Job) Redact(run verdict.Run, redactor *redact.Redactor) verdict.Run {
	run.Name = j.Scenario.HideIn(run.Name, redactor.Secrets())
	if j.plan != nil && run.Replay == j.Replay {
		run.Replay = j.plan.replay(j.Scenario, j.Seed, redactor.Secrets())
	}
	return redactor.Run(run)
}

// Save redacts one of the job's runs, and saves it.
func (j Job) Save(out *report.Directory, result *runner.Result) error {
	redactor := j.Redactor(result.History)
	result.Run = j.Redact(result.Run, redactor)
	return out.SaveRun(redactor, &result.Run, result.History, result.Logs)
}
