package apiproxy

import (
	"net/http"

	"github.com/seatrial/seatrial/internal/scenario"
)

// CrashBefore kills the client, and keeps its request from the API server.
const CrashBefore = scenario.FaultCrashBefore

func crashBefore(*Armed, *call, responder) (*http.Response, error) { return nil, errCrashed }
