package apiproxy

import "net/http"

// behaviours has a row for each API fault of the scenario language.
var behaviours = map[string]behaviour{
	Error:       {stage: beforeForwarding, intercept: answerWithError},
	Delay:       {stage: onArrival, intercept: delayRequest},
	LoseReply:   {stage: beforeForwarding, intercept: loseReply},
	CrashBefore: {stage: beforeForwarding, intercept: crashBefore},
	CrashAfter:  {stage: afterSuccess, intercept: crashAfter},
	Lag:         {holds: stallWatch, awaitsEvent: hasEventInFlight},
	Skip:        {holds: stallWatch, awaitsEvent: hasEventInFlight, release: expireWatch},
	Rewind:      {holds: continuesStaleList, rewriteList: askForStaleList, servedList: noteStaleList},
	Outage:      {stage: beforeForwarding, intercept: answerUnavailable, total: true},
}

// behaviour is what an API fault does. A fault in requests has a stage and
// intercept. A fault in reads has holds, and those of the rest that it needs.
type behaviour struct {
	// stage is where requests are counted against When and Times.
	stage stage
	// intercept answers a request that is hit. proceed takes it through the later stages.
	intercept func(a *Armed, c *call, proceed responder) (*http.Response, error)
	// total has the fault hit every request, and end the watches that are open.
	total bool

	// holds reports whether a watch's event must wait for the heal. The caller holds faults.mu.
	holds func(a *Armed, c *call, e *event) bool
	// awaitsEvent reports whether Heal should first let the fault fire.
	awaitsEvent func(a *Armed) bool
	// release gives what the client is sent, after the heal, in place of the event that was held.
	release func(r *relay) ([]byte, error)
	// rewriteList changes a list that may be stale before it is forwarded, or returns the answer to it.
	rewriteList func(a *Armed, c *call) *http.Response
	// servedList is told that a rewritten list succeeded.
	servedList func(a *Armed, c *call)
}

// stage is a point on a request's way. At each, at most one fault hits it.
type stage int

const (
	// onArrival is before the request counts as under way, so steps do not wait for it.
	onArrival stage = iota + 1
	beforeForwarding
	// afterSuccess is reached only by requests that the API server has granted.
	afterSuccess
)

// responder gives the answer to a request. With an error, the client is given none.
type responder func() (*http.Response, error)
