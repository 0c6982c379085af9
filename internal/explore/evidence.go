package explore

import (
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/runner"
)

// evidence is the trial up to the moment at which it showed a symptom, as a run that failed there.
// A finding's story is told from it and its timeline drawn from it, since no replay goes quite the same way.
// It is not redacted until it is saved.
type evidence runner.Result

func (t *trial) gather(s *symptom, details []string) evidence {
	if t.result != nil {
		return evidence(*t.result)
	}
	until := time.Now()
	entries, logs := t.run.Record()
	if s.differences != nil && t.compared < len(entries) {
		entries, until = entries[:t.compared], entries[t.compared].At
	}
	at := t.scenario.opening(t.plan.stage).Position
	if op := t.ops[t.at]; op.own >= 0 {
		at = op.step.Position
	}
	return evidence{
		Run: verdict.Run{
			Verdict: verdict.Fail, Started: entries[0].At, Seconds: until.Sub(entries[0].At).Seconds(),
			Failure: &verdict.Failure{File: at.File, Line: at.Line, Message: s.summary, Details: details, Seq: len(entries) - 1},
		},
		// A later line may hold the value of a Secret that these entries do not, and so cannot redact.
		Namespace: t.run.Namespace(), History: entries, Logs: logs.Before(until),
	}
}

// as gives the run the name, the file and the setting of a replay of its finding.
func (e evidence) as(replay verdict.Run) runner.Result {
	shown := runner.Result(e)
	replay.Started, replay.Seconds, replay.Failure, replay.Traffic = shown.Started, shown.Seconds, shown.Failure, shown.Traffic
	replay.Verdict = verdict.Fail
	shown.Run = replay
	return shown
}
