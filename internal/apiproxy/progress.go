package apiproxy

import (
	"net/http"
	"sync"
	"time"
)

// maxNovelties bounds the memory that a client of ever new paths can take.
const maxNovelties = 1024

// Progress tells how far a party has come with starting up. It counts only the
// first request of each sort: one who repeats itself has finished starting.
type Progress struct {
	// Latest is when such a request last began or was answered; zero before the first.
	Latest time.Time
	// Waiting counts those that have no answer yet.
	Waiting int
	// Watching is true once the party has asked for a watch.
	Watching bool
}

// Progress reports on the party's requests so far.
func (p *Proxy) Progress() Progress {
	p.progress.mu.Lock()
	defer p.progress.mu.Unlock()
	return p.progress.Progress
}

type progress struct {
	mu sync.Mutex
	Progress
	seen map[string]bool
}

// note counts a request, of which c is the description if it is for a resource.
// Writes are the party's work, and say nothing about its start.
func (p *progress) note(c *call, r *http.Request) (answered func()) {
	sort := r.URL.Path
	if c != nil {
		sort = c.Verb + " " + c.Group + " " + c.Resource
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.seen[sort] || len(p.seen) == maxNovelties || p.Watching && c != nil && c.IsWrite() {
		return func() {}
	}
	if p.seen == nil {
		p.seen = map[string]bool{}
	}
	p.seen[sort] = true
	p.Latest, p.Waiting = time.Now(), p.Waiting+1
	p.Watching = p.Watching || c != nil && c.Verb == "watch"
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.Latest, p.Waiting = time.Now(), p.Waiting-1
	}
}
