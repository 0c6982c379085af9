package explore

import (
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/secret"
)

// learnSecrets keeps the baselines' values out of all that follows, since a fault may keep a trial from making a Secret.
func (s *exploredScenario) learnSecrets(baselines []*baseline) {
	s.Earlier = nil
	for _, b := range baselines {
		s.Earlier = append(s.Earlier, b.History)
	}
	s.secrets = s.Redactor().Secrets()
	s.Name = s.Scenario.HideIn(s.Name, s.secrets)
}

// findingFile is the text of a scenario for the findings, and the --set without which it does not load.
type findingFile struct {
	text []byte
	set  map[string]string
}

// encodeFinding writes a scenario for the findings, below a comment.
func encodeFinding(out *report.Directory, s *scenario.Scenario, secrets secret.Set, heading []string) (findingFile, error) {
	body, set, err := s.EncodeWithout(secrets, out.FindingsDir())
	file := findingFile{set: set}
	if advice := file.advice(); advice != "" {
		heading = append(slices.Clone(heading), "", strings.ToUpper(advice[:1])+advice[1:])
	}
	file.text = append([]byte(comment(heading)), body...)
	return file, err
}

// advice says what a replay must be given, if anything.
func (f findingFile) advice() string {
	if len(f.set) == 0 {
		return ""
	}
	advice := "the file leaves out the values of Secrets: replay it with"
	for _, name := range slices.Sorted(maps.Keys(f.set)) {
		advice += " --set " + name + "=..."
	}
	return advice
}
