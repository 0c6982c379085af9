package apiproxy

import (
	"errors"
	"net/http"

	"github.com/seatrial/seatrial/internal/scenario"
)

// Outage takes the API server away from a party, as its load balancer shows that.
const Outage = scenario.FaultOutage

func answerUnavailable(*Armed, *call, responder) (*http.Response, error) {
	return refusal(unreachable(errors.New("injected by seatrial"))), nil
}

// breakWatches ends the parties' open watches between two events. The caller holds faults.mu.
func (a *Armed) breakWatches() {
	for c, upstream := range a.faults.watches {
		if a.aimsAt(c.Party) {
			upstream.Close()
			a.fire(c.Party, Describe(&c.Request))
		}
	}
}
