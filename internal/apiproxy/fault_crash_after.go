package apiproxy

import (
	"net/http"

	"github.com/seatrial/seatrial/internal/scenario"
)

// CrashAfter kills the client before it has the reply to a request that succeeded.
const CrashAfter = scenario.FaultCrashAfter

func crashAfter(armed *Armed, _ *call, proceed responder) (*http.Response, error) {
	response, err := proceed()
	if err != nil {
		return nil, err
	}
	response.Body.Close()
	if armed.fault.BeforeCrash != nil {
		armed.fault.BeforeCrash()
	}
	return nil, errCrashed
}
