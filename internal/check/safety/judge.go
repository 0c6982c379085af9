package safety

import (
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
)

// Judge applies every guarantee. It returns a [check.Violation] that leads with
// the gravest one broken and lists the others, a [check.Inconclusive] if there was
// nothing to hold the servers to, or nil.
func Judge(r *Record, maxOutage time.Duration) error {
	if r.count(history.Acknowledged) == 0 {
		nothing := &check.Inconclusive{Message: "no write was acknowledged, so none could be lost"}
		if len(r.writes) > 0 {
			nothing.Details = []string{"the last error: " + r.writes[len(r.writes)-1].Error}
		}
		return nothing
	}
	broken := slices.DeleteFunc([]*check.Violation{
		NoLostWrites(r), NoDeposedWrites(r), NoVanishedReads(r), NoRefusedWrites(r), MembersAgree(r), MaxOutage(r, maxOutage),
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
	return nil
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
