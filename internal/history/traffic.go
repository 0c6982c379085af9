package history

import "time"

// Outcome is what a MySQL client was told.
type Outcome string

// The outcomes. A refused write certainly did not commit; an unknown one may have.
const (
	Acknowledged Outcome = "acknowledged"
	Refused      Outcome = "refused"
	Unknown      Outcome = "unknown"
)

// Operation is one statement of a traffic client, recorded when it ends.
type Operation struct {
	// Traffic tells apart the traffic steps of one run.
	Traffic int `json:"traffic"`
	Client  int `json:"client"`
	// Read is false for a write.
	Read bool `json:"read,omitempty"`
	// Row is the row that was written, or the row that a read saw.
	Row     int64         `json:"row"`
	Outcome Outcome       `json:"outcome"`
	Took    time.Duration `json:"took"`
	// Server is the party that the client was connected to, if any.
	Server string `json:"server,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Audit is what one MySQL server held once traffic had stopped.
type Audit struct {
	Traffic int    `json:"traffic"`
	Server  string `json:"server"`
	// Primary marks the server behind the Service that the traffic followed.
	Primary bool    `json:"primary,omitempty"`
	Rows    []int64 `json:"rows"`
}
