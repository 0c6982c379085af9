package explore

import (
	"cmp"
	"fmt"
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
	// ops are the script that they were made of.
	ops []scriptOp
}

func (p *plan) draft(found *symptom, omit map[int]bool) (*draft, error) {
	s, duration := p.scenario, p.duration()
	if duration > 0 {
		duration = max(duration, replayDuration)
	}
	ops, err := p.script(duration, omit)
	faulty, clean := *s.Scenario, *s.Scenario
	faulty.Steps, clean.Steps, faulty.StartAt = nil, nil, p.firstVersion()
	// A finding may depend on the network that the command chose.
	faulty.Network = cmp.Or(s.pool.Network(), faulty.Network)
	add := func(written ...added) {
		for _, w := range written {
			step, parseErr := s.parse(w)
			faulty.Steps, clean.Steps, err = append(faulty.Steps, step), append(clean.Steps, step), cmp.Or(err, parseErr)
		}
	}
	before, after := s.expectations(found)
	if found.from < 0 {
		add(before...)
	}
	for i, op := range ops {
		switch {
		case op.planted:
			op.step.Name = ""
			faulty.Steps = append(faulty.Steps, op.step)
		case !isCheckpoint(op):
			faulty.Steps, clean.Steps = append(faulty.Steps, op.step), append(clean.Steps, op.step)
		case i <= found.at || i < len(ops)-1:
			if op.endsFault && duration > 0 {
				add(added{Sleep: duration.String()})
			}
			add(found.pause(i))
		}
		switch i {
		case found.from:
			add(before...)
		case found.at:
			add(after...)
		}
	}
	faulty.Name = p.scenario.Name + " " + strings.Join(strings.Fields(p.fault.kind()+" "+p.label()), " ")
	faulty.Description = fmt.Sprintf("%s: %s", p, found.summary)
	faulty.Timeout += 2 * (duration + s.patience)
	clean.Timeout = faulty.Timeout
	if p.has(hitsPods | changesVersion) {
		// Or else what the fault needs of a run could be taken for its doing.
		clean.Isolated = s.pool.NeedsOwnPlane(&faulty)
		if _, _, needed := faulty.NeedsNamespaces(); needed {
			clean.Network = runner.Namespaces
		}
	}
	return &draft{faulty: &faulty, clean: &clean, ops: ops}, err
}

// label tells a finding from others of its fault.
func (p *plan) label() string {
	if p.has(hitsPods) {
		return p.client
	}
	if p.has(changesVersion) {
		return "from " + p.target
	}
	if p.fault.selector().Resource == "" {
		return ""
	}
	return p.target
}

// pause stands for the wait at a checkpoint.
func (found *symptom) pause(at int) added {
	length := replayPause
	if at == found.at {
		length = replayQuiet
	}
	length = (length + found.waited[at]).Round(replayPause)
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
			case step.Requests != "":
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
	lines := append([]string{"Found by exploring " + d.faulty.File + ", to whose lines this refers:", ""}, found.story...)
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
