// Package timeline arranges a run's history for the eye: events in lanes, and
// steps, faults, primaries and leaders as spans. It does no I/O, and it knows no
// particular operator. Its types are what the script of index.html reads, and
// page/script/types.js mirrors them.
package timeline

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
)

// Micros is a time since the history's first entry, or a duration, in microseconds.
type Micros int64

// Timeline is one run, ready to be drawn.
type Timeline struct {
	End     Micros   `json:"end"`
	Failure *Failure `json:"failure,omitempty"`
	// Tracks are steps, faults, and who held what.
	Tracks  []Track `json:"tracks"`
	Lanes   []*Lane `json:"lanes"`
	Events  []Event `json:"events"`
	Traffic Traffic `json:"traffic"`
	Logs    []Log   `json:"logs"`
	// Objects are the versions that events refer to. Those of one object are adjacent, which compresses well.
	Objects []json.RawMessage `json:"-"`
}

// Failure is the moment at which the run failed.
type Failure struct {
	At Micros `json:"at"`
	// Event is the Seq of the last event up to that moment.
	Event int `json:"event"`
}

// Track is a titled band of spans.
type Track struct {
	Title string `json:"title"`
	Spans []Span `json:"spans"`
}

// Tone says how a span is drawn.
type Tone string

// The tones. Holders are coloured by their label.
const (
	StepTone   Tone = "step"
	FailedTone Tone = "failed"
	FaultTone  Tone = "fault"
	HolderTone Tone = "holder"
	UpTone     Tone = "up"
	DownTone   Tone = "down"
	PlainTone  Tone = "plain"
)

// Span is a stretch of time.
type Span struct {
	From  Micros `json:"from"`
	To    Micros `json:"to"`
	Tone  Tone   `json:"tone"`
	Label string `json:"label,omitempty"`
	// Row keeps apart the spans of a track that overlap.
	Row int `json:"row,omitempty"`
	// Event is the Seq of the entry that began it.
	Event int `json:"event"`
}

// Group is a kind of lane.
type Group string

// The groups.
const (
	Scenario    Group = "scenario"
	Controllers Group = "controllers"
	Members     Group = "members"
	Objects     Group = "objects"
)

// Lane is a party or an object.
type Lane struct {
	Name string `json:"name"`
	// Alias is an object's name as requests have it: "pods/db-0".
	Alias string `json:"alias,omitempty"`
	Group Group  `json:"group"`
	Spans []Span `json:"spans,omitempty"`
}

// Category is what the reader can filter events by.
type Category string

// The categories. Routine is what goes on whatever the scenario does: lease
// renewals, and the objects that the harness made for itself. A hit is a request,
// of any verb, or a watch that an API fault took effect on.
const (
	HitEvent      Category = "hit"
	ChangeEvent   Category = "change"
	WriteEvent    Category = "write"
	ReadEvent     Category = "read"
	RoutineEvent  Category = "routine"
	ScenarioEvent Category = "scenario"
	ProcessEvent  Category = "process"
	ClientEvent   Category = "client"
)

// Event is a history entry as the page shows it. Events refer to each other by Seq.
type Event struct {
	Seq      int      `json:"seq"`
	At       Micros   `json:"at"`
	Lane     string   `json:"lane"`
	Category Category `json:"category"`
	Text     string   `json:"text"`
	// About is the object that a request names, as its lane is called.
	About string `json:"about,omitempty"`
	// Bad marks a fault, an error or an exit.
	Bad bool `json:"bad,omitempty"`
	// Place is the line of the scenario that it comes from.
	Place  string   `json:"place,omitempty"`
	Took   Micros   `json:"took,omitempty"`
	Change *Version `json:"change,omitempty"`
	Writer *Writer  `json:"writer,omitempty"`
	// Cause is the request that made a change, and Effect the change that a request made.
	Cause  *int `json:"cause,omitempty"`
	Effect *int `json:"effect,omitempty"`
}

// Version is the state in which a change left an object.
type Version struct {
	Type     history.ChangeType `json:"type"`
	Revision int64              `json:"revision"`
	// Object indexes Timeline.Objects. An update's previous version is the one before it.
	Object int `json:"object"`
	// First is set if there is no previous version.
	First bool `json:"first,omitempty"`
}

// Log is what one source wrote. The two lists are parallel.
type Log struct {
	Source string   `json:"source"`
	At     []Micros `json:"at"`
	Text   []string `json:"text"`
}

// builder holds what the stages of Build share.
type builder struct {
	Timeline
	entries []history.Entry
	lanes   map[string]*Lane
	// laneOf names the lane of each object.
	laneOf map[history.Key]string
	// versions lists the changes of each object, and keys the objects as they first appeared.
	versions map[history.Key][]history.Entry
	keys     []history.Key
	// previous gives, by a change's Seq, the one before it of the same object, and causes the request that made it.
	previous map[int]history.Entry
	causes   map[int]cause
	// milestones says, by Seq, why an acknowledged write is shown: a span begins with it.
	milestones map[int][]string
}

// Build arranges a history. Failure is nil for a run that passed.
func Build(entries []history.Entry, logs *logbook.Book, failure *verdict.Failure) *Timeline {
	b := &builder{
		Timeline: Timeline{Tracks: []Track{}, Lanes: []*Lane{}, Events: []Event{}, Logs: []Log{}},
		entries:  entries,
		lanes:    map[string]*Lane{},
		laneOf:   map[history.Key]string{},
		versions: map[history.Key][]history.Entry{},

		previous: map[int]history.Entry{}, causes: map[int]cause{}, milestones: map[int][]string{},
	}
	if len(entries) == 0 {
		return &b.Timeline
	}
	b.End = max(1, b.at(entries[len(entries)-1]))
	for _, entry := range entries {
		if change := entry.Change; change != nil {
			if earlier := b.versions[change.Key]; earlier == nil {
				b.keys = append(b.keys, change.Key)
			} else if change.Type != history.Created {
				b.previous[entry.Seq] = earlier[len(earlier)-1]
			}
			b.versions[change.Key] = append(b.versions[change.Key], entry)
		}
	}
	// What was there before the run and never changed, such as a CRD, is no part of its story.
	b.keys = slices.DeleteFunc(b.keys, func(key history.Key) bool {
		return len(b.versions[key]) == 1 && b.versions[key][0].Change.Type == history.Existing
	})
	b.findCauses()
	b.addObjectLanes()
	b.addTraffic()
	tookWrites := b.tookWrites()
	b.addEvents()
	b.addProcessSpans()
	b.sortLanes()
	b.addTrack("steps", b.steps())
	b.addTrack("faults", b.faults())
	b.addLeaders()
	b.addTrack("labelled primary", b.labelledPrimaries())
	b.addTrack("took writes", tookWrites)
	b.addLogs(logs)
	if failure != nil {
		b.markFailure(failure.Seq)
	}
	return &b.Timeline
}

func micros(d time.Duration) Micros { return Micros(d.Microseconds()) }

func (b *builder) at(entry history.Entry) Micros { return micros(entry.At.Sub(b.entries[0].At)) }

func (b *builder) addLogs(logs *logbook.Book) {
	for _, source := range logs.Sources() {
		log := Log{Source: source}
		for _, line := range logs.Since(source, time.Time{}) {
			log.At = append(log.At, micros(line.At.Sub(b.entries[0].At)))
			log.Text = append(log.Text, line.Text)
		}
		b.Logs = append(b.Logs, log)
	}
}

// markFailure falls back on the step that failed, and then on the end, for a failure that names no entry.
func (b *builder) markFailure(seq int) {
	i := slices.IndexFunc(b.entries, func(entry history.Entry) bool {
		return seq > 0 && entry.Seq == seq || seq == 0 && entry.Step != nil && entry.Step.Failed
	})
	if i < 0 {
		i = len(b.entries) - 1
	}
	b.Failure = &Failure{At: b.at(b.entries[i])}
	for _, event := range b.Events {
		if event.Seq <= b.entries[i].Seq {
			b.Failure.Event = event.Seq
		}
	}
}
