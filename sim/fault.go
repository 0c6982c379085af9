package sim

import "time"

// Fault is an API fault. Its fields are the options of the step `inject`, and a
// zero leaves one out.
type Fault struct {
	// Kind is "error", "delay", "lose-reply", "crash-before", "crash-after", "lag", "skip" or "rewind".
	Kind string
	// Name is the step's, for `heal`.
	Name       string
	Controller string
	When       When
	Times      int
	For, By    time.Duration
	Code       int
	To         string
}

// When selects API requests, as `when` does.
type When struct {
	Verb     string `json:"verb,omitempty"`
	Resource string `json:"resource,omitempty"`
	Name     string `json:"name,omitempty"`
	Nth      int    `json:"nth,omitempty"`
}

// injectStep is a Fault as it is written, so that it is checked as a file's would be.
type injectStep struct {
	Inject     string `json:"inject"`
	Name       string `json:"name,omitempty"`
	Controller string `json:"controller,omitempty"`
	When       When   `json:"when,omitzero"`
	Times      int    `json:"times,omitempty"`
	For        string `json:"for,omitempty"`
	By         string `json:"by,omitempty"`
	Code       int    `json:"code,omitempty"`
	To         string `json:"to,omitempty"`
}

func (f Fault) step() injectStep {
	written := func(d time.Duration) string {
		if d == 0 {
			return ""
		}
		return d.String()
	}
	return injectStep{
		Inject: f.Kind, Name: f.Name, Controller: f.Controller, When: f.When,
		Times: f.Times, For: written(f.For), By: written(f.By), Code: f.Code, To: f.To,
	}
}
