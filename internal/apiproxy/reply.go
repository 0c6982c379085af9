package apiproxy

import (
	"bytes"
	"encoding/json"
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
