package apiproxy

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// relay is the body of a watch as the party sees it. It holds events back by
// not reading further, so they cannot overtake one another; if the API server
// tires of waiting it ends the watch, as it does for any slow client.
type relay struct {
	proxy    *Proxy
	call     *call
	upstream io.Closer
	stream   stream

	// listing is true until a streamed list has given its initial objects, which are a read and not held back.
	listing bool
	// columnsDue is true until a watch of Tables has given its first, which alone names the columns.
	columnsDue bool
	unsent     []byte
	ended      bool
}

func (p *Proxy) relay(c *call, response *http.Response) io.ReadCloser {
	r := &relay{
		proxy: p, call: c, upstream: response.Body,
		stream:     newStream(response.Header.Get("Content-Type"), response.Body),
		listing:    c.streamedList,
		columnsDue: strings.Contains(c.out.Header.Get("Accept"), "as=Table"),
	}
	response.ContentLength = -1
	response.Header.Del("Content-Length")
	p.options.Faults.openWatch(c, r.upstream)
	return r
}

// Read ends between two events, whatever became of the API server.
func (r *relay) Read(into []byte) (int, error) {
	for len(r.unsent) == 0 {
		if r.ended {
			return 0, io.EOF
		}
		var err error
		if r.unsent, err = r.next(); err != nil {
			r.unsent, r.ended = nil, true
		}
	}
	n := copy(into, r.unsent)
	r.unsent = r.unsent[n:]
	return n, nil
}

func (r *relay) Close() error {
	r.proxy.options.Faults.closeWatch(r.call)
	return r.upstream.Close()
}

// next returns what the party is to be sent for the next event, once it is due.
func (r *relay) next() ([]byte, error) {
	e, err := r.stream.next()
	if err != nil {
		return nil, err
	}
	columnsDue := r.columnsDue
	r.columnsDue = false
	if e.isChange() && r.call.hideOthers && r.proxy.belongsToAnother(e.meta) {
		if !columnsDue || !bytes.Contains(e.object, []byte(`"columnDefinitions"`)) {
			return nil, nil
		}
		columns, err := filterList(e.object, r.proxy.belongsToAnother)
		if err != nil {
			return nil, err
		}
		return r.stream.frame(e.kind, columns)
	}
	if r.listing {
		r.listing = e.kind == watch.Added || (e.kind == watch.Bookmark && !bytes.Contains(e.object, []byte(metav1.InitialEventsAnnotationKey)))
		if e.kind == watch.Added || e.kind == watch.Bookmark {
			return e.frame, nil
		}
	}

	for {
		holders := r.proxy.options.Faults.holding(r.call, e)
		if len(holders) == 0 {
			return e.frame, nil
		}
		for _, armed := range holders {
			select {
			case <-armed.healed:
			case <-r.call.out.Context().Done():
				return nil, r.call.out.Context().Err()
			}
		}
		for _, armed := range holders {
			if armed.release != nil {
				return armed.release(r)
			}
		}
	}
}
