package scenario

import (
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/internal/phrase"
)

// String sums the condition up: "expect mysqlcluster/db".
func (c Condition) String() string {
	switch {
	case c.Check != nil:
		return "check " + brief(c.Check.String())
	case c.Absent:
		return "absent " + c.Ref.String()
	}
	return "expect " + c.Ref.String()
}

// String sums the selection up: "update secrets named db-*".
func (w When) String() string {
	text := strings.TrimSpace(w.Verb + " " + w.Resource)
	if text == "" {
		text = "any request"
	}
	if w.Name != "" {
		text += " named " + w.Name
	}
	if w.Nth > 1 {
		text += fmt.Sprintf(" (match %d)", w.Nth)
	}
	return text
}

func (a *Apply) String() string {
	const shown = 3
	var names []string
	for _, object := range a.Objects[:min(len(a.Objects), shown)] {
		names = append(names, strings.ToLower(object.GetKind())+"/"+object.GetName())
	}
	text := "apply " + strings.Join(names, ", ")
	if len(a.Objects) > shown {
		text += fmt.Sprintf(" and %d more", len(a.Objects)-shown)
	}
	return text
}

func (a *Run) String() string {
	if len(a.Command) == 3 && a.Command[0] == "sh" && a.Command[1] == "-c" {
		return "run " + brief(a.Command[2])
	}
	return "run " + brief(strings.Join(a.Command, " "))
}

func (a *Kill) String() string {
	if a.Wipe {
		return "wipe " + a.Ref.String()
	}
	return "kill " + a.Ref.String()
}

func (a *Link) String() string {
	text := "partition " + a.Ref.String()
	if a.By > 0 {
		text = "slow " + a.Ref.String()
	}
	for i, from := range a.From {
		if i == 0 {
			text += " from " + from.String()
		} else {
			text += ", " + from.String()
		}
	}
	if a.By > 0 {
		text += " by " + a.By.String()
	}
	return text
}

func (a *Inject) String() string {
	switch {
	case a.To != "":
		return "inject " + a.Fault + " to " + a.To
	case a.When == When{} || a.When == When{Nth: 1}:
		return "inject " + a.Fault
	}
	return "inject " + a.Fault + " on " + a.When.String()
}

func (a *Patch) String() string    { return "patch " + a.Ref.String() }
func (a *Delete) String() string   { return "delete " + a.Ref.String() }
func (a *Settle) String() string   { return "settle " + a.Quiet.String() }
func (a *Mark) String() string     { return "mark " + a.Name }
func (a *Order) String() string    { return "order of " + phrase.Count(len(a.Conditions), "condition") }
func (a *Requests) String() string { return "requests " + a.Ref.String() }
func (a *Metric) String() string   { return "metric " + a.Series + " of " + a.Ref.String() }
func (a *Log) String() string      { return "log " + a.Ref.String() }
func (a *SQL) String() string      { return "sql " + a.Ref.String() + ": " + brief(a.Query) }
func (a *Traffic) String() string  { return "traffic service/" + a.Service }
func (a *Sleep) String() string    { return "sleep " + a.For.String() }
func (a *Stop) String() string     { return "stop " + a.Ref.String() }
func (a *Start) String() string    { return "start " + a.Ref.String() }
func (a *Freeze) String() string   { return "freeze " + a.Ref.String() }
func (a *Resume) String() string   { return "resume " + a.Ref.String() }
func (a *Unready) String() string  { return "unready " + a.Ref.String() }
func (a *Heal) String() string     { return "heal " + a.Name }
func (a *Chaos) String() string    { return "chaos for " + a.For.String() }

// brief fits text on part of one line.
func brief(text string) string {
	const width = 72
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > width {
		return string(runes[:width-3]) + "..."
	}
	return string(runes)
}
