package apiproxy

import (
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/seatrial/seatrial/internal/scenario"
)

// Error answers with a status, and keeps the request from the API server.
const Error = scenario.FaultError

func answerWithError(a *Armed, c *call, _ responder) (*http.Response, error) {
	return refusal(injectedError(c, a.fault.Code)), nil
}

// injectedError is the answer of an `error` fault.
func injectedError(c *call, code int) *apierrors.StatusError {
	injected := errors.New("injected by seatrial")
	switch code {
	case 0, http.StatusInternalServerError:
		return apierrors.NewInternalError(injected)
	case http.StatusConflict:
		return apierrors.NewConflict(c.groupResource(), c.Name,
			errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	case http.StatusTooManyRequests:
		return apierrors.NewTooManyRequests("Too many requests, please try again later.", 1)
	case http.StatusForbidden:
		return apierrors.NewForbidden(c.groupResource(), c.Name, injected)
	case http.StatusGone:
		return apierrors.NewResourceExpired(injected.Error())
	}
	return apierrors.NewGenericServerResponse(code, c.Verb, c.groupResource(), c.Name, injected.Error(), 0, false)
}
