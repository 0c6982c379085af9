package apiproxy

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// pending is a set of calls that can be waited for. Its zero value is empty.
type pending struct {
	mu    sync.Mutex
	calls map[*call]chan struct{}
}

func (p *pending) add(c *call) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calls == nil {
		p.calls = map[*call]chan struct{}{}
	}
	p.calls[c] = make(chan struct{})
}

func (p *pending) remove(c *call) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if done, ok := p.calls[c]; ok {
		close(done)
		delete(p.calls, c)
	}
}

// await waits for the calls that are pending now, and not for later ones.
func (p *pending) await(ctx context.Context) error {
	p.mu.Lock()
	waiting := slices.Collect(maps.Values(p.calls))
	p.mu.Unlock()
	for _, done := range waiting {
		select {
		case <-done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
