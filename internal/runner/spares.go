package runner

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/scenario"
)

// spares are control planes that are started ahead of the runs which will have them to themselves.
// The zero value is ready, and it is safe for concurrent use.
type spares struct {
	mu       sync.Mutex
	all      []*spare
	stopping sync.WaitGroup
	errs     []error
}

type spare struct {
	key    string
	cancel context.CancelFunc
	// ready is closed once it has started. If it could not, cluster is nil, and the run will find out why for itself.
	ready   chan struct{}
	cluster *cluster
}

// Expect starts, in the background, the control planes of the first few scenarios that need
// their own. It stops those that an earlier call started, and that these have no use for.
func (p *Pool) Expect(scenarios []*scenario.Scenario, mysql *MySQL) {
	p.spares.mu.Lock()
	defer p.spares.mu.Unlock()
	var kept []*spare
	for _, s := range scenarios {
		needs, err := p.needsWith(s, mysql)
		if err != nil || !needs.isolated {
			continue
		}
		next := p.spares.remove(needs.planeKey())
		if next == nil {
			ctx, cancel := context.WithCancel(context.Background())
			next = &spare{key: needs.planeKey(), cancel: cancel, ready: make(chan struct{})}
			go func() {
				defer close(next.ready)
				if started, err := startCluster(ctx, p.options.Tools, needs); err == nil {
					next.cluster = started
				}
			}()
		}
		if kept = append(kept, next); len(kept) == maxIdle {
			break
		}
	}
	p.spares.stop(p.spares.all...)
	p.spares.all = kept
}

// remove returns nil if there is none for the key. The caller holds mu.
func (s *spares) remove(key string) *spare {
	at := slices.IndexFunc(s.all, func(other *spare) bool { return other.key == key })
	if at < 0 {
		return nil
	}
	found := s.all[at]
	s.all = slices.Delete(s.all, at, at+1)
	return found
}

// take returns nil unless one for the key has started, or does so before ctx ends, and still works.
func (s *spares) take(ctx context.Context, key string) *cluster {
	s.mu.Lock()
	found := s.remove(key)
	s.mu.Unlock()
	if found == nil {
		return nil
	}
	select {
	case <-found.ready:
		if found.cluster != nil && found.cluster.plane.Err() == nil && !found.cluster.plane.Worn() {
			found.cancel()
			return found.cluster
		}
	case <-ctx.Done():
	}
	s.stop(found)
	return nil
}

func (s *spares) stop(unwanted ...*spare) {
	for _, each := range unwanted {
		each.cancel()
		s.stopping.Go(func() {
			if <-each.ready; each.cluster != nil {
				err := each.cluster.close()
				s.mu.Lock()
				defer s.mu.Unlock()
				s.errs = append(s.errs, err)
			}
		})
	}
}

// close is for when no run is open.
func (s *spares) close() error {
	s.stop(s.all...)
	s.all = nil
	s.stopping.Wait()
	return errors.Join(s.errs...)
}
