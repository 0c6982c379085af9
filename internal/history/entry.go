package history

import (
	"time"

	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Entry is one thing that happened. Exactly one of its pointers is set.
// What an entry points at is never modified once it has been appended.
type Entry struct {
	// Seq is the entry's index in its log.
	Seq int       `json:"seq"`
	At  time.Time `json:"at"`

	Change    *Change    `json:"change,omitempty"`
	Request   *Request   `json:"request,omitempty"`
	Step      *Step      `json:"step,omitempty"`
	Mark      *Mark      `json:"mark,omitempty"`
	Fault     *Fault     `json:"fault,omitempty"`
	Process   *Process   `json:"process,omitempty"`
	Traffic   *Traffic   `json:"traffic,omitempty"`
	Operation *Operation `json:"operation,omitempty"`
	Audit     *Audit     `json:"audit,omitempty"`
}

// Request is an API request that passed through a proxy. It is recorded before
// its reply is sent; a watch is recorded when it opens.
type Request struct {
	Party Party `json:"party"`
	// Verb is create, update, patch, delete, deletecollection, get, list, watch or exec.
	Verb        string `json:"verb"`
	Group       string `json:"group,omitempty"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	// Name is the object's name; for a create it comes from the body or the reply.
	Name string `json:"name,omitempty"`
	// GenerateName is the prefix from which a create had its name generated.
	GenerateName string `json:"generateName,omitempty"`
	DryRun       bool   `json:"dryRun,omitempty"`
	// LabelSelector is a watch's, as the client gave it.
	LabelSelector string `json:"labelSelector,omitempty"`
	// Code is the status that the client was given, or 0 if it was given none.
	Code int `json:"code"`
	// Revision is the resourceVersion in the API server's reply to a write, if it had one.
	Revision int64         `json:"revision,omitempty"`
	Took     time.Duration `json:"took"`
	// Released marks a write that left a Lease without a holder.
	Released bool `json:"released,omitempty"`
	// Fault is the API fault that hit the request, such as "lose-reply".
	Fault string `json:"fault,omitempty"`
	// Refusal is the API server's reason for refusing a write that would fare no better if sent again.
	Refusal string `json:"refusal,omitempty"`
}

// IsWrite reports whether the request asked for a change.
func (r *Request) IsWrite() bool {
	switch r.Verb {
	case "create", "update", "patch", "delete", "deletecollection":
		return true
	}
	return false
}

// Accepted reports whether the request was answered with success.
func (r *Request) Accepted() bool { return r.Code >= 200 && r.Code < 300 }

// Phase is where a step or a fault is in its life.
type Phase string

// The phases. Only API faults fire; they may do so many times.
const (
	Began Phase = "began"
	Fired Phase = "fired"
	Ended Phase = "ended"
)

// Step is the beginning or the end of a scenario's step.
type Step struct {
	// Index counts the run's steps from 0.
	Index    int             `json:"index"`
	Phase    Phase           `json:"phase"`
	Verb     string          `json:"verb"`
	Summary  string          `json:"summary"`
	Position source.Position `json:"position"`
	Failed   bool            `json:"failed,omitempty"`
	// Wrote is set at its end.
	Wrote Writes `json:"wrote,omitzero"`
}

// Writes are what a step asked of the API server itself, and so through no proxy.
type Writes struct {
	// Revisions are those in the replies to its creates and updates.
	Revisions []int64 `json:"revisions,omitempty"`
	// Deletions are the UIDs of the objects that it was allowed to delete.
	Deletions []string `json:"deletions,omitempty"`
}

// Mark names a point in the history.
type Mark struct {
	Name     string `json:"name"`
	Revision int64  `json:"revision"`
}

// Fault is an event in the life of one injected fault.
type Fault struct {
	// ID joins the entries of one fault.
	ID    int   `json:"id"`
	Phase Phase `json:"phase"`
	// Kind is the verb, such as "kill", or the API fault, such as "lose-reply".
	Kind    string  `json:"kind"`
	Parties []Party `json:"parties,omitempty"`
	// From are the other ends of the links that it impairs; empty for all of them.
	From     []Party         `json:"from,omitempty"`
	Summary  string          `json:"summary"`
	Position source.Position `json:"position"`
}

// Process is the start or the exit of a controller replica or a pod's container.
type Process struct {
	Party     Party  `json:"party"`
	Container string `json:"container,omitempty"`
	// Phase is Began or Ended.
	Phase Phase `json:"phase"`
	// ExitCode is 128 plus the signal's number for a process that a signal ended.
	ExitCode int `json:"exitCode,omitempty"`
	// Spontaneous marks an exit that the harness did not cause.
	Spontaneous bool `json:"unbidden,omitempty"`
}
