package apiproxy

import (
	"net/http"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
)

// Delay holds a request until its time is up or the fault is healed.
const Delay = scenario.FaultDelay

func delayRequest(a *Armed, c *call, proceed responder) (*http.Response, error) {
	select {
	case <-time.After(a.fault.By):
	case <-a.healed:
	case <-c.out.Context().Done():
		return nil, c.out.Context().Err()
	}
	return proceed()
}
