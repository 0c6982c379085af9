package node

import (
	"sync"
)

// goroutines are those of a tenant, which waits for them when it closes.
type goroutines struct {
	mu      sync.Mutex
	waiting bool
	group   sync.WaitGroup
}

// start runs f in a goroutine, unless wait has been called.
func (g *goroutines) start(f func()) (started bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.waiting {
		g.group.Go(f)
	}
	return !g.waiting
}

func (g *goroutines) wait() {
	g.mu.Lock()
	g.waiting = true
	g.mu.Unlock()
	g.group.Wait()
}

// nudge signals on a channel with room for one, unless a signal is there already.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
