package explore

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
)

const (
	// mostExpectations keeps a finding from asking more of a fix than it must.
	mostExpectations = 3
	// replayDuration is the least that a finding's fault lasts, so that it bites on a busy machine too.
	replayDuration = 3 * time.Second
	// replayPause is the least that a finding pauses at a checkpoint, and replayQuiet the least at the one that fails.
	replayPause, replayQuiet = 500 * time.Millisecond, 2 * time.Second
)

// draft is a symptom as an ordinary scenario.
type draft struct {
	// faulty fails for as long as the bug is there. clean is the same without the fault, and must pass.
	faulty, clean *scenario.Scenario
	// brief is clean, and where that is safe without the steps after the symptom.
	brief *scenario.Scenario
	// ops are the script that they were made of.
	ops script
}

func (p *plan) draft(found *symptom, omit map[int]bool) (*draft, error) {
	s, duration := p.scenario, p.duration()
	if duration > 0 {
		duration = max(duration, replayDuration)
	}
	ops, err := p.script(duration, omit)
	faulty, clean := *p.setting(ops), *p.setting(nil)
	faulty.Steps, clean.Steps = nil, nil
	// A finding may depend on the network that the command chose.
	faulty.Network = cmp.Or(s.pool.Network(), faulty.Network)
	put := func(who cast, step scenario.Step) {
		if who != controlOnly {
			faulty.Steps = append(faulty.Steps, step)
		}
		if who != faultyOnly {
			clean.Steps = append(clean.Steps, step)
		}
	}
	add := func(who cast, written ...added) {
		for _, w := range written {
			step, parseErr := s.parse(w)
			put(who, step)
			err = cmp.Or(err, parseErr)
		}
	}
	before, after := s.expectations(found)
	if found.from < 0 {
		add(both, before...)
	}
	var shown int
	for i, op := range ops {
		switch {
		case op.span == nil:
			if op.planted && !ops.mentions(op.step.Name) {
				op.step.Name = ""
			}
			if op.planted && p.family() == spec {
				var amendErr error
				op.step, amendErr = s.Scenario.Amend(op.step, map[string]string{"mayBeRejected": "true"})
				err = cmp.Or(err, amendErr)
			}
			put(op.cast, op.step)
		case i <= found.at || i < len(ops)-1:
			if op.endsFault && duration > 0 {
				add(op.cast, added{Sleep: duration.String()})
			}
			add(op.cast, found.pause(i, s.leastPause(op)))
		}
		switch {
		case i == found.from:
			add(both, before...)
		case i == found.at && p.failsAtCreationToo():
			add(faultyOnly, after...)
		case i == found.at:
			add(op.cast, after...)
		}
		if i <= found.at || !s.seesOnlyObjects() {
			shown = len(clean.Steps)
		}
	}
	faulty.Name = p.scenario.Name + " " + p.label()
	faulty.Description = fmt.Sprintf("%s: %s", p, found.summary)
	faulty.Timeout += 2 * (duration + s.patience)
	clean.Timeout = faulty.Timeout
	if p.has(costly) {
		// Or else what the fault needs of a run could be taken for its doing.
		clean.Isolated = s.pool.NeedsOwnPlane(&faulty)
		if _, _, needed := faulty.NeedsNamespaces(); needed {
			clean.Network = runner.Namespaces
		}
	}
	brief := clean
	brief.Steps = clean.Steps[:shown]
	return &draft{faulty: &faulty, clean: &clean, brief: &brief, ops: ops}, err
}

var notInName = regexp.MustCompile(`[(),:]`)

// label tells a finding from every other of its scenario: "error on update widgets a at line 6".
func (p *plan) label() string {
	text := p.String()
	for stage := range p.scenario.stages {
		text = strings.ReplaceAll(text, p.scenario.place(stage), fmt.Sprint("line ", p.scenario.opening(stage).Position.Line))
	}
	return notInName.ReplaceAllString(text, "")
}

// leastPause outlasts the silences in which the controller is still at work.
func (s *exploredScenario) leastPause(op scriptOp) time.Duration {
	if op.rest || op.judge != nil {
		return s.restQuiet() - replayPause
	}
	return s.lulls[op.stage]
}

// pause stands for the wait at a checkpoint.
func (found *symptom) pause(at int, least time.Duration) added {
	length := replayPause
	if at == found.at {
		length = replayQuiet
	}
	length = (length + max(least, found.waited[at])).Round(replayPause)
	switch {
	case at == found.at && found.looping:
		return added{Settle: loopGap.String(), Step: outcome.Step{Within: (length + 4*stuckAfter).String()}}
	case found.writesPeriodically:
		return added{Sleep: length.String()}
	}
	return added{Settle: length.String()}
}

// expectations spell out the most telling of a symptom's differences.
func (s *exploredScenario) expectations(found *symptom) (before, after []added) {
	for _, d := range found.differences {
		if len(d.After) == 0 || len(after) >= mostExpectations {
			continue
		}
		for _, step := range d.Before {
			if !slices.ContainsFunc(before, func(other added) bool { return other.As == step.As && other.Mark == step.Mark }) {
				before = append(before, added{Step: step})
			}
		}
		for _, step := range d.After {
			switch {
			case step.Requests != "" || step.Log != "":
			case d.Irreversible:
				step.Within = time.Second.String()
			case s.patience != DefaultPatience+s.resync:
				step.Within = s.patience.String()
			}
			after = append(after, added{Step: step})
		}
	}
	return before, after
}

// encode writes the finding's file, with its story at the top.
func (d *draft) encode(out *report.Directory, found *symptom, seed int64) (findingFile, error) {
	lines := append([]string{"Found by exploring " + d.faulty.File + ", to whose lines this refers.", "", found.explanation, ""}, found.story...)
	if slices.ContainsFunc(d.faulty.Steps, isRandom) {
		lines = append(lines, "", fmt.Sprintf("Replay it with --seed %d.", seed))
	}
	return encodeFinding(out, d.faulty, found.secrets, lines)
}

// comment makes a YAML comment of any text.
func comment(lines []string) string {
	var text strings.Builder
	for line := range strings.SplitSeq(strings.Join(lines, "\n"), "\n") {
		printable := strings.Map(func(r rune) rune {
			if strconv.IsPrint(r) {
				return r
			}
			return ' '
		}, line)
		text.WriteString(strings.TrimRight("# "+printable, " ") + "\n")
	}
	return text.String()
}
