// Package verdict holds what was concluded about a run. The runner produces it
// and the reports present it; its JSON form is part of report.json.
package verdict

import "time"

// Verdict is the conclusion about one run.
type Verdict string

// The verdicts. Error means that nothing could be concluded.
const (
	Pass  Verdict = "pass"
	Fail  Verdict = "fail"
	Error Verdict = "error"
)

// Run is the outcome of one run of one scenario.
type Run struct {
	// Name is unique within a report: it includes the matrix values and the repetition.
	Name        string    `json:"name"`
	File        string    `json:"file"`
	Description string    `json:"description,omitempty"`
	Verdict     Verdict   `json:"verdict"`
	Started     time.Time `json:"started"`
	Seconds     float64   `json:"seconds"`
	// Seed is the value of --seed that repeats this run's random choices.
	Seed     int64     `json:"seed"`
	Failure  *Failure  `json:"failure,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
	Traffic  []Traffic `json:"traffic,omitempty"`
	// MySQL is "local", "rootless" or "container" if the run had MySQL pods.
	MySQL string `json:"mysql,omitempty"`
	// Network is "loopback" or "namespaces", unless the run did not get as far as having one.
	Network string `json:"network,omitempty"`
	// Replay is the command line that runs it again.
	Replay string `json:"replay,omitempty"`
	// Dir holds the run's history and logs. It is relative to the report.
	Dir string `json:"dir,omitempty"`
}

// Setting names what the run was on, where that is more than stubs on loopback.
func (r Run) Setting() (facts []string) {
	if r.Network == "namespaces" {
		facts = append(facts, "real network")
	}
	if r.MySQL == "rootless" {
		facts = append(facts, "MySQL in rootless containers")
	} else if r.MySQL != "" {
		facts = append(facts, r.MySQL+" MySQL")
	}
	return facts
}

// Failure says why a run did not pass.
type Failure struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Details are further lines: what was wanted, what was there, who wrote it.
	Details []string `json:"details,omitempty"`
	// Faults are the faults that were in force, as "partition pod/db-2 (line 17)".
	Faults []string `json:"faults,omitempty"`
	// Seq is the history entry at which the run failed.
	Seq int `json:"seq,omitempty"`
	// Invalid marks a mistake in the scenario that only showed once it ran.
	Invalid bool `json:"invalid,omitempty"`
}

// Warning points at something that makes a pass mean less than it seems to.
type Warning struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

// Traffic sums up what the clients of one traffic step were told.
type Traffic struct {
	Service      string `json:"service"`
	Acknowledged int    `json:"acknowledged"`
	Refused      int    `json:"refused"`
	Unknown      int    `json:"unknown"`
	Lost         int    `json:"lost"`
	// Unchecked is set if the run ended before the writes were looked for, so that Lost says nothing.
	Unchecked bool `json:"unchecked,omitempty"`
	// OutageSeconds is the longest time without an acknowledged write.
	OutageSeconds float64 `json:"outageSeconds"`
}
