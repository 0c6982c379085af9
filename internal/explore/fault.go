package explore

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/scenario"
)

// fault is the part of a plan that only its planner understands. It is a
// comparable value, so that plans which would make the same run can be merged.
type fault interface {
	// kind is its name in a finding's name, such as "lose-reply".
	kind() string
	// family is one of its planner's families.
	family() string
	effects() effects
	// describe names it and its place in the scenario, without the client.
	describe(p *plan) string
	// tell is a sentence that says what happened.
	tell(p *plan) string

	// duration is how long it lasts, or 0 if it is over at once.
	duration(p *plan) time.Duration
	// write lays it into the scenario, from the plan's first stage on.
	write(w *scriptWriter)
}

// These are what only some faults have.
type (
	// aimed is a fault that chooses the requests or events that it hits.
	aimed interface{ selector() outcome.Selector }
	// launching is one that needs its controller to run in another way.
	launching interface{ launch() scenario.Launch }
	// following is one whose trial shows what to try next.
	following interface {
		follow(p *plan, t *trial) []*plan
	}
	// preparing is one that makes runs of its own first. They may show that no trial is needed.
	preparing interface {
		prepare(ctx context.Context, p *plan) (needsTrial bool)
	}
	// blaming is one that knows a cause under which to group its symptoms, or else gives "".
	blaming interface{ blame(found *symptom) string }
)

// effects are what a fault does to its client, which decides where it can be planned
// and what the oracle allows afterwards. Every fault has at least one.
type effects uint

const (
	// failsRequest answers a request with an error, so the client must retry.
	failsRequest effects = 1 << iota
	// restartsClient ends the client's process.
	restartsClient
	// startsController starts the controller, whether or not the scenario wants it running. No pod can have it.
	startsController
	// staleView shows the client a state that is out of date.
	staleView
	// breaksWatch makes the client open a watch again, for which it waits longer each time.
	breaksWatch
	// hitsPods befalls the application and not a client of the API. It lasts its full time, and only a recovery is expected afterwards.
	hitsPods
	// changesVersion has the run begin with an older version than the baselines'.
	changesVersion
	// byUser is no failure, but something that a user does and the scenario does not. The scenario's
	// `always`, `never` and later steps were not written for it, and are left out.
	byUser
	// costly marks a fault that may need a control plane, a network or disks of the run's own.
	costly
)

const (
	// crash is the family of the faults that kill a controller.
	crash = "crash"
	// plantedName is the name of the step by which a plan counts as fired.
	plantedName = "planted-fault"
	// heldName is that of a step which only holds the controller at a moment of its work.
	heldName = "held-request"
)
