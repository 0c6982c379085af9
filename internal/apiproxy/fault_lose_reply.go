package apiproxy

import (
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/seatrial/seatrial/internal/scenario"
)

// LoseReply forwards a request, and answers with a timeout whatever came of it.
const LoseReply = scenario.FaultLoseReply

func loseReply(_ *Armed, _ *call, proceed responder) (*http.Response, error) {
	response, err := proceed()
	if err != nil {
		return nil, err
	}
	response.Body.Close()
	return refusal(apierrors.NewTimeoutError("request did not complete within the allotted timeout", 0)), nil
}
