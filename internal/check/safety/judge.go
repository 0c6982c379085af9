package safety

import (
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
)

// searchLimit bounds the search for stale reads.
const searchLimit = 20 * time.Second

// Demands are the guarantees that a step must ask for.
type Demands struct {
	// MaxOutage is zero for no limit.
	MaxOutage    time.Duration
	Linearizable bool
}

// Judge applies every guarantee. It returns a [check.Violation] that leads with
// the gravest one broken and lists the others, a [check.Inconclusive] if there was
// nothing to hold the servers to, or nil.
func Judge(r *Record, demands Demands) error {
	if r.count(history.Acknowledged) == 0 {
		nothing := &check.Inconclusive{Message: "no write was acknowledged, so none could be lost"}
		if len(r.writes) > 0 {
			nothing.Details = []string{"the last error: " + r.writes[len(r.writes)-1].Error}
		}
		return nothing
	}
	var stale *check.Violation
	var undecided error
	if demands.Linearizable {
		if err := NoStaleReads(r, searchLimit); !errors.As(err, &stale) {
			undecided = err
		}
	}
	broken := slices.DeleteFunc([]*check.Violation{
		NoLostWrites(r), NoDeposedWrites(r), NoVanishedReads(r), NoRefusedWrites(r), MembersAgree(r), stale, MaxOutage(r, demands.MaxOutage),
	}, func(v *check.Violation) bool { return v == nil })
	if len(broken) > 0 {
		for _, other := range broken[1:] {
			broken[0].Details = append(broken[0].Details, "also: "+other.Message)
			for _, detail := range other.Details {
				broken[0].Details = append(broken[0].Details, "  "+detail)
			}
		}
		return broken[0]
	}
	if r.primary == nil {
		return &check.Inconclusive{Message: "there is no primary on which to look for the acknowledged writes"}
	}
	return undecided
}

// Summary counts what the clients of a Service were told.
func Summary(r *Record, service string) verdict.Traffic {
	return verdict.Traffic{
		Service:       service,
		Acknowledged:  r.count(history.Acknowledged),
		Refused:       r.count(history.Refused),
		Unknown:       r.count(history.Unknown),
		Lost:          len(r.lost()),
		Unchecked:     r.primary == nil,
		OutageSeconds: r.outage.lasted.Seconds(),
	}
}

func (r *Record) count(outcome history.Outcome) int {
	n := 0
	for _, write := range r.writes {
		if write.Outcome == outcome {
			n++
		}
	}
	return n
}
