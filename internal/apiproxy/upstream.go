package apiproxy

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"sync"
	"weak"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// upstream is an API server, with the connections to it and what is known of
// its resources. All its proxies share it, so a new one shakes no hands.
type upstream struct {
	url *url.URL
	// pooled speaks HTTP/1.1, which answers soonest and can be upgraded.
	pooled http.RoundTripper
	// multiplexed speaks HTTP/2, so that a watch needs no connection of its own.
	multiplexed http.RoundTripper

	namespaced sync.Map // schema.GroupResource -> bool
}

// upstreamKey tells apart API servers that had the same port in turn, and the users of one.
type upstreamKey struct{ host, authority, certificate, token string }

// upstreams forgets an API server once no proxy uses it.
var upstreams sync.Map // upstreamKey -> weak.Pointer[upstream]

func sharedUpstream(config *rest.Config) (*upstream, error) {
	key := upstreamKey{config.Host, string(config.CAData) + config.CAFile, string(config.CertData) + config.CertFile, config.BearerToken}
	if known, ok := upstreams.Load(key); ok {
		if u := known.(weak.Pointer[upstream]).Value(); u != nil {
			return u, nil
		}
	}
	u, err := newUpstream(config)
	if err != nil {
		return nil, fmt.Errorf("prepare to reach the API server at %s: %w", config.Host, err)
	}
	pointer := weak.Make(u)
	upstreams.Store(key, pointer)
	runtime.AddCleanup(u, func(key upstreamKey) { upstreams.CompareAndDelete(key, pointer) }, key)
	return u, nil
}

func newUpstream(config *rest.Config) (u *upstream, err error) {
	u = &upstream{}
	if u.url, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	// Compression is between the client and the API server.
	config.DisableCompression = true
	if u.multiplexed, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	config.NextProtos = []string{"http/1.1"}
	if u.pooled, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	return u, nil
}

// isNamespaced reports a resource's scope. One that the server lacks is not namespaced.
func (u *upstream) isNamespaced(ctx context.Context, resource schema.GroupVersionResource) (bool, error) {
	if namespaced, ok := u.namespaced.Load(resource.GroupResource()); ok {
		return namespaced.(bool), nil
	}
	at := u.url.JoinPath("apis", resource.Group, resource.Version)
	if resource.Group == "" {
		at = u.url.JoinPath("api", resource.Version)
	}
	var list metav1.APIResourceList
	if err := u.ask(ctx, http.MethodGet, at, nil, &list); err != nil {
		return false, fmt.Errorf("discover %s: %w", resource.GroupVersion(), err)
	}
	for _, found := range list.APIResources {
		u.namespaced.Store(schema.GroupResource{Group: resource.Group, Resource: found.Name}, found.Namespaced)
	}
	namespaced, ok := u.namespaced.Load(resource.GroupResource())
	return ok && namespaced.(bool), nil
}

// ask makes a request of the proxy's own, in JSON. If nothing is found, answer is left as it is.
func (u *upstream) ask(ctx context.Context, method string, at *url.URL, question, answer any) error {
	var body io.Reader
	if question != nil {
		encoded, err := json.Marshal(question)
		if err != nil {
			return err
		}
		body = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, at.String(), body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := u.pooled.RoundTrip(request)
	if err != nil {
		return err
	}
	reply, err := buffer(response)
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusNotFound:
		return nil
	case !succeeded(response):
		return fmt.Errorf("the API server answered %s", response.Status)
	}
	return json.Unmarshal(reply, answer)
}
