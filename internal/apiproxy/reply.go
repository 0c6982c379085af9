package apiproxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func succeeded(response *http.Response) bool {
	return response.StatusCode < http.StatusMultipleChoices
}

// buffer reads a reply's body and leaves it to be read again.
func buffer(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(response.Body)
	response.Body.Close()
	if err != nil {
		return nil, fmt.Errorf("read the API server's reply: %w", err)
	}
	setBody(response, body)
	return body, nil
}

func setBody(response *http.Response, body []byte) {
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Set("Content-Length", strconv.Itoa(len(body)))
}

func statusOf(err *apierrors.StatusError) *metav1.Status {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return &status
}

func statusJSON(err *apierrors.StatusError) []byte {
	encoded, _ := json.Marshal(statusOf(err)) // A Status holds only strings and numbers.
	return encoded
}

// refusal is an error in the API's own form. Clients decode a reply by its
// Content-Type, so JSON serves those that asked for protobuf too.
func refusal(err *apierrors.StatusError) *http.Response {
	response := &http.Response{StatusCode: int(err.ErrStatus.Code), Header: http.Header{"Content-Type": {"application/json"}}}
	if details := err.ErrStatus.Details; details != nil && details.RetryAfterSeconds > 0 {
		response.Header.Set("Retry-After", strconv.Itoa(int(details.RetryAfterSeconds)))
	}
	setBody(response, statusJSON(err))
	return response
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
