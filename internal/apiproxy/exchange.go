package apiproxy

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/history"
)

// errCrashed is how a fault has the client killed, once its request is recorded.
var errCrashed = errors.New("the client was killed")

// exchange answers one request. If it returns an error, the client is given no answer.
func (p *Proxy) exchange(r *http.Request) (*http.Response, error) {
	c, err := parseCall(p.options.Party, r)
	if err != nil {
		return nil, err
	}
	defer p.progress.note(c, r)()
	if c == nil {
		return p.send(r, p.upstream.pooled)
	}
	defer p.options.Faults.forwarded.remove(c)
	response, hits, err := p.answer(c)
	if err == nil {
		c.Code = response.StatusCode
	}
	p.record(c)
	p.writes.remove(c)
	if errors.Is(err, errCrashed) && p.options.Crash != nil {
		p.options.Crash()
	}
	for _, armed := range hits {
		armed.finishHit()
	}
	return response, err
}

// answer takes a call through the stages, and returns the faults that hit it.
func (p *Proxy) answer(c *call) (response *http.Response, hits []*Armed, err error) {
	pass := func(at stage, proceed responder) (*http.Response, error) {
		armed := p.options.Faults.hit(c, at)
		if armed == nil {
			return proceed()
		}
		c.Fault, hits = armed.fault.Fault, append(hits, armed)
		return armed.intercept(armed, c, proceed)
	}
	forward := func() (*http.Response, error) {
		response, err := p.forward(c)
		switch {
		case err != nil:
			return nil, err
		case !succeeded(response):
			return response, nil
		}
		return pass(afterSuccess, func() (*http.Response, error) { return response, nil })
	}
	response, err = pass(onArrival, func() (*http.Response, error) {
		if c.Verb != "watch" && c.Verb != "exec" {
			p.options.Faults.forwarded.add(c)
		}
		if c.stores() {
			p.writes.add(c)
		}
		return pass(beforeForwarding, forward)
	})
	return response, hits, err
}

// forward gives the API server's answer to a call, as this party is to see it.
func (p *Proxy) forward(c *call) (*http.Response, error) {
	if p.options.Narrow {
		if refused := p.narrow(c); refused != nil {
			return refusal(refused), nil
		}
	}
	rewriter := p.options.Faults.listRewriter(c)
	if rewriter != nil {
		if answer := rewriter.rewriteList(rewriter, c); answer != nil {
			return answer, nil
		}
	}

	out, transport := c.out, p.upstream.pooled
	watching := c.Verb == "watch" && out.Header.Get("Upgrade") == ""
	switch {
	case watching:
		transport = p.upstream.multiplexed
	case c.stores():
		// A write may commit although its client has died, and the history must say if it did.
		out = out.WithContext(p.life)
	}
	if watching || c.stores() || c.hideOthers {
		out.Header.Del("Accept-Encoding") // The proxy reads these replies.
	}
	response, err := p.send(out, transport)
	if err != nil {
		return nil, err
	}

	switch {
	case !succeeded(response):
		err = p.noteRefusal(c, response)
	case watching:
		response.Body = p.relay(c, response)
	case c.stores():
		err = noteWrite(c, response)
	case c.Verb == "list":
		if c.hideOthers {
			err = p.hideOthers(response)
		}
		if rewriter != nil && rewriter.servedList != nil {
			rewriter.servedList(rewriter, c)
		}
	}
	return response, err
}

// send passes a request on under the party's identity.
func (p *Proxy) send(r *http.Request, transport http.RoundTripper) (*http.Response, error) {
	if refused := p.impersonate(r); refused != nil {
		return refusal(refused), nil
	}
	response, err := transport.RoundTrip(r)
	if err != nil && r.Context().Err() == nil {
		return refusal(unreachable(err)), nil
	}
	return response, err
}

// unreachable is what a load balancer says when no API server is behind it.
func unreachable(cause error) *apierrors.StatusError {
	return apierrors.NewServiceUnavailable(fmt.Sprintf("the API server cannot be reached: %v", cause))
}

// noteWrite takes the revision, and a generated name, from the reply to a write.
func noteWrite(c *call, response *http.Response) error {
	body, err := buffer(response)
	if err != nil {
		return err
	}
	// Not every reply is an object; a Status has no revision.
	if meta, err := decodeMeta(body); err == nil {
		if c.Name == "" {
			c.Name = meta.Name
		}
		if !c.DryRun {
			c.Revision, _ = strconv.ParseInt(meta.ResourceVersion, 10, 64)
		}
	}
	c.Released = c.Group == coordinationv1.GroupName && isFreeLease(body)
	return nil
}

func isFreeLease(body []byte) bool {
	object, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	lease, isLease := object.(*coordinationv1.Lease)
	return err == nil && isLease && (lease.Spec.HolderIdentity == nil || *lease.Spec.HolderIdentity == "")
}

func (p *Proxy) record(c *call) {
	if p.options.History == nil {
		return
	}
	c.Took = time.Since(c.began)
	if c.streamedList {
		p.options.History.Append(history.Entry{Request: c.asList()})
	}
	request := c.Request
	p.options.History.Append(history.Entry{Request: &request})
}
