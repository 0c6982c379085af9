package history

import "time"

// Traffic is the start or the stop of a traffic step's clients. They may be started again.
type Traffic struct {
	// ID tells apart the traffic steps of one run.
	ID int `json:"id"`
	// Phase is Began or Ended. Statements that were under way may end after Ended.
	Phase Phase `json:"phase"`
}

// Outcome is what a database client was told.
type Outcome string

// The outcomes. A refused write certainly did not commit; an unknown one may have.
const (
	Acknowledged Outcome = "acknowledged"
	Refused      Outcome = "refused"
	Unknown      Outcome = "unknown"
)

// Operation is one statement of a traffic client, recorded when it ends. A write
// that could not be sent is refused. A read is recorded only if it saw a new row,
// unless the step checks for stale reads.
type Operation struct {
	// Traffic is the ID of the traffic step.
	Traffic int `json:"traffic"`
	Client  int `json:"client"`
	// Read is false for a write.
	Read bool `json:"read,omitempty"`
	// Row is the row that was written, or the row that a read saw. No two writes have the same.
	Row     int64         `json:"row"`
	Outcome Outcome       `json:"outcome"`
	Took    time.Duration `json:"took"`
	// Began is how many entries the history had when the request was sent. It is kept only
	// if the step checks for stale reads, as is Replica, which marks a read of a read-only server.
	Began   int  `json:"began,omitempty"`
	Replica bool `json:"replica,omitempty"`
	// Server is the party that answered, or that the client was connected to, if that is known.
	Server Party `json:"server,omitempty"`
	// Successor is where the Service led by the time that Server acknowledged a
	// write, if that was somewhere else.
	Successor Party  `json:"successor,omitempty"`
	Error     string `json:"error,omitempty"`
}

// Audit is what one server held once traffic had stopped. Only the primary
// and the members that had caught up with it have one.
type Audit struct {
	Traffic int   `json:"traffic"`
	Server  Party `json:"server"`
	// Primary marks the writable server behind the Service that the traffic followed.
	Primary bool    `json:"primary,omitempty"`
	Rows    []int64 `json:"rows"`
	// Committing are the rows whose commit had begun and not ended. A primary that
	// waits for its replicas hides them, while a replica may show them already.
	Committing []int64 `json:"committing,omitempty"`
}
