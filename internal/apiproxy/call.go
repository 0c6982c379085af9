package apiproxy

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/seatrial/seatrial/internal/history"
)

// maxRequestBody is more than the API server accepts, so it is the one to refuse.
const maxRequestBody = 4 << 20

// requestInfo reads paths as the API server does.
var requestInfo = request.RequestInfoFactory{
	APIPrefixes:          sets.NewString("api", "apis"),
	GrouplessAPIPrefixes: sets.NewString("api"),
}

// call is one request for a resource, on its way through the proxy.
type call struct {
	// Request is what the history will say of it.
	history.Request
	out     *http.Request
	query   url.Values
	version string
	began   time.Time
	// streamedList marks a watch that begins with the current objects, which a
	// client uses in place of a list. It counts as both.
	streamedList bool
	// hideOthers is set where the reply may hold cluster-scoped objects of other runs.
	hideOthers bool
}

// parseCall describes a request. It returns nil for one that is not for a
// resource, such as discovery.
func parseCall(party history.Party, r *http.Request) (*call, error) {
	info, err := requestInfo.NewRequestInfo(r)
	if err != nil || !info.IsResourceRequest || info.Verb == "" || info.Verb == "proxy" {
		return nil, nil // The API server answers what it cannot route.
	}
	c := &call{
		Request: history.Request{
			Party: party, Verb: info.Verb, Group: info.APIGroup, Resource: info.Resource,
			Subresource: info.Subresource, Namespace: info.Namespace, Name: info.Name,
		},
		out: r, query: r.URL.Query(), version: info.APIVersion, began: time.Now(),
	}
	if c.Group == "" && c.Resource == "namespaces" {
		c.Namespace = "" // A Namespace is cluster-scoped, although its path suggests otherwise.
	}
	if c.Group == "" && c.Resource == "pods" && (c.Subresource == "exec" || c.Subresource == "attach" || c.Subresource == "portforward") {
		c.Verb = "exec"
	}
	if c.Verb == "watch" {
		c.streamedList, c.LabelSelector = isTrue(c.query, "sendInitialEvents"), c.query.Get("labelSelector")
	}
	if !c.stores() {
		return c, nil
	}

	body, err := peekBody(r)
	if err != nil {
		return nil, fmt.Errorf("read the body of %s: %w", Describe(&c.Request), err)
	}
	c.DryRun = c.query.Has("dryRun")
	switch {
	case c.Verb == "create" && c.Name == "":
		// A body that cannot be read has no name, and the API server says what is wrong with it.
		if meta, err := decodeMeta(body); err == nil {
			if c.Name = meta.Name; c.Name == "" {
				c.GenerateName = meta.GenerateName
			}
		}
	case strings.HasPrefix(c.Verb, "delete") && len(body) > 0:
		c.DryRun = isDryRunDelete(body) // The API server ignores the query when there is a body.
	}
	return c, nil
}

// stores reports whether the call is a write whose bodies are API objects.
func (c *call) stores() bool { return c.IsWrite() && c.Subresource != "proxy" }

func (c *call) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: c.Group, Resource: c.Resource}
}

func (c *call) setQuery(key, value string) {
	c.query.Set(key, value)
	c.out.URL.RawQuery = c.query.Encode()
}

// asList is the list that a streamed list stands for.
func (c *call) asList() *history.Request {
	list := c.Request
	list.Verb = "list"
	return &list
}

// isTrue reads a boolean parameter as the API server does.
func isTrue(query url.Values, key string) bool {
	value := query.Get(key)
	return query.Has(key) && value != "0" && !strings.EqualFold(value, "false")
}

// peekBody reads a request's body and leaves it to be read again.
func peekBody(r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxRequestBody))
	if err != nil {
		return nil, err
	}
	if len(body) == maxRequestBody {
		r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
		return nil, nil
	}
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return body, nil
}
