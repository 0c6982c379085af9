package scenario

import (
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// action is an Action with its syntax.
type action interface {
	Action
	// keys gives the verb's own key and then its options, bound to the action's fields.
	keys(verb string) []key
}

// validator is an action whose options depend on each other.
type validator interface {
	validate(r *reader, n *yamlfile.Node)
}

// verbGroup is a section of the reference page.
type verbGroup int

const (
	conditionVerb verbGroup = iota
	plainVerb
	faultVerb
	// recoveryVerb ends or schedules faults.
	recoveryVerb
)

type verbRow struct {
	name  string
	group verbGroup
	zero  func() action
}

// verbs is the language. The parser, the JSON Schema and the reference page all
// come from these rows and the keys of their actions, each of which is in a verb_*.go.
// Package step has what each does in a run.
var verbs = []verbRow{
	{"expect", conditionVerb, func() action { return new(Wait) }},
	{"absent", conditionVerb, func() action { return new(Wait) }},
	{"check", conditionVerb, func() action { return new(Wait) }},

	{"apply", plainVerb, func() action { return new(Apply) }},
	{"patch", plainVerb, func() action { return new(Patch) }},
	{"delete", plainVerb, func() action { return new(Delete) }},
	{"helm", plainVerb, func() action { return new(Helm) }},
	{"settle", plainVerb, func() action { return new(Settle) }},
	{"mark", plainVerb, func() action { return new(Mark) }},
	{"await", plainVerb, func() action { return new(Await) }},
	{"order", plainVerb, func() action { return new(Order) }},
	{"unchanged", plainVerb, func() action { return new(Unchanged) }},
	{"no-restart", plainVerb, func() action { return new(NoRestart) }},
	{"requests", plainVerb, func() action { return new(Requests) }},
	{"metric", plainVerb, func() action { return new(Metric) }},
	{"log", plainVerb, func() action { return new(Log) }},
	{"sql", plainVerb, func() action { return new(SQL) }},
	{"traffic", plainVerb, func() action { return new(Traffic) }},
	{"run", plainVerb, func() action { return new(Run) }},
	{"sleep", plainVerb, func() action { return new(Sleep) }},
	{"chainsaw", plainVerb, func() action { return new(Chainsaw) }},
	{"kuttl", plainVerb, func() action { return new(KUTTL) }},

	{"kill", faultVerb, func() action { return new(Kill) }},
	{"wipe", faultVerb, func() action { return &Kill{Wipe: true} }},
	{"power-cut", faultVerb, func() action { return &Kill{PowerCut: true} }},
	{"stop", faultVerb, func() action { return new(Stop) }},
	{"freeze", faultVerb, func() action { return new(Freeze) }},
	{"unready", faultVerb, func() action { return new(Unready) }},
	{DiskFull, faultVerb, func() action { return &Disk{Verb: DiskFull} }},
	{DiskSlow, faultVerb, func() action { return &Disk{Verb: DiskSlow} }},
	{DiskError, faultVerb, func() action { return &Disk{Verb: DiskError} }},
	{"partition", faultVerb, func() action { return new(Link) }},
	{"slow", faultVerb, func() action { return new(Link) }},
	{"drain", faultVerb, func() action { return new(Drain) }},
	{"lose", faultVerb, func() action { return new(Lose) }},
	{"reboot", faultVerb, func() action { return new(Reboot) }},
	{"packet-loss", faultVerb, func() action { return new(PacketLoss) }},
	{"reset", faultVerb, func() action { return new(Reset) }},
	{"dns-fail", faultVerb, func() action { return new(DNSFault) }},
	{"dns-stale", faultVerb, func() action { return &DNSFault{Stale: true} }},
	{"inject", faultVerb, func() action { return new(Inject) }},
	{"upgrade", faultVerb, func() action { return new(Upgrade) }},

	{"start", recoveryVerb, func() action { return new(Start) }},
	{"resume", recoveryVerb, func() action { return new(Resume) }},
	{"heal", recoveryVerb, func() action { return new(Heal) }},
	{"chaos", recoveryVerb, func() action { return new(Chaos) }},
}

func withinKey(field *time.Duration) key {
	return deadline.key("within", field, "How long the step may take. The default is `30s`, plus the longest `resync` of any controller.")
}

func sinceKey(field *string) key {
	return markName.key("since", field, "Looks only at what came after this mark. The default is the start of the run.")
}

const rejectedDoc = "The API server must refuse the write, with a message that matches."

func dirKey(field *string) key {
	return directory.key("dir", field, "The working directory, to which a relative program is relative. The default is the directory of the file that names the program.")
}

func forKey(field *time.Duration) key {
	return period.key("for", field, "Ends the fault after this long, while later steps run. The default is until it is healed.")
}

func mayNotFireKey(field *bool) key {
	return boolean.key("mayNotFire", field, "Makes it a warning, and not an error, if the fault hits nothing. Findings have it, since a fix may remove the very request that was hit.")
}

func mayBeEmptyKey(field *bool) key {
	return boolean.key("mayBeEmpty", field, "It is no mistake if the run never has an object for the condition to judge.")
}
