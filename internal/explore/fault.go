package explore

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
)

// fault is the part of a plan that only its planner understands. It is a
// comparable value, so that plans which would make the same run can be merged.
type fault interface {
	// kind is its name in a history and in a finding's name, such as "lose-reply".
	kind() string
	// family is one of its planner's families.
	family() string
	effects() effects
	// selector chooses the requests or events that it hits. It is zero if it hits the whole client.
	selector() outcome.Selector
	// describe names it and its place in the scenario, without the client.
	describe(p *plan) string

	// duration is how long it lasts, or 0 if it is over at once.
	duration(p *plan) time.Duration
	// edits are the steps that make it last that long. Exactly one is planted, and named plantedName.
	edits(p *plan, duration time.Duration) []edit

	// fires reports whether one of its events shows that the client has felt it.
	fires(event *history.Fault) bool
	// brokenWatch is the watch that the client must open again once it has fired, if there is one.
	brokenWatch() (_ schema.GroupResource, ok bool)
	// narrate gives one of its events a line in a finding's story, or "" for none.
	narrate(event *history.Fault) string
}

// effects are what a fault does to its client, which decides where it can be planned
// and what the oracle allows afterwards. Every fault has at least one.
type effects uint

const (
	// failsWrite answers a write with an error, so the client must retry.
	failsWrite effects = 1 << iota
	// restartsClient ends the client's process.
	restartsClient
	// startsController starts the controller, whether or not the scenario wants it running. No pod can have it.
	startsController
	// staleView shows the client a state that is out of date.
	staleView
	// hitsPods befalls the application and not a client of the API. It lasts its full time, and only a recovery
	// is expected afterwards. Such runs are slow, so they are planned only when --faults names them.
	hitsPods
	// changesVersion has the run begin with an older version than the baselines'. It too is planned only on request.
	changesVersion
)

// edit adds one step to a scenario.
type edit struct {
	// stage is the one before whose steps it goes.
	stage int
	// after puts it after the stage's checkpoint instead, and has that checkpoint judged again.
	after bool
	step  added
	// planted marks the step that is the fault. The runs without the fault keep the other edits.
	planted bool
}

const (
	// crash is the family of the faults that kill a controller.
	crash = "crash"
	// plantedName is the name by which a trial heals its fault.
	plantedName = "planted-fault"
	// faultEnds is a story's line for the end of a fault that lasts.
	faultEnds = "> the fault ends"
)
