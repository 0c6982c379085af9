package node

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/seatrial/seatrial/internal/runtime/backoff"
)

const (
	// writers is how many keys of one queue are worked on at a time.
	writers = 16
	// writeTimeout bounds the wait for an API server that is frozen.
	writeTimeout = 10 * time.Second
)

var retryBackOff = backoff.Policy{First: 5 * time.Millisecond, Longest: 250 * time.Millisecond}

// queue calls a function for each key that is added, never twice at once for one
// key, and again until it succeeds. Unlike client-go's, it has no goroutine
// while it is idle, which is what makes a tenant cheap.
type queue[K comparable] struct {
	*runScope
	mirror *mirror
	work   func(context.Context, K) error
	slots  chan struct{}

	mu sync.Mutex
	// dirty has an entry for each key that has a goroutine: true if it needs another pass.
	dirty map[K]bool
}

func newQueue[K comparable](m *mirror, work func(context.Context, K) error) *queue[K] {
	return &queue[K]{runScope: m.runScope, mirror: m, work: work, slots: make(chan struct{}, writers), dirty: map[K]bool{}}
}

func (q *queue[K]) add(key K) {
	q.mu.Lock()
	defer q.mu.Unlock()
	_, running := q.dirty[key]
	q.dirty[key] = true
	if !running {
		q.goroutines.start(func() { q.drain(key) })
	}
}

func (q *queue[K]) drain(key K) {
	var failures int
	var noted string
	for q.ctx.Err() == nil {
		err := q.pass(key)
		if err == nil {
			if q.retire(key) {
				return
			}
			failures = 0
			continue
		}
		if stale(err) {
			_ = q.mirror.catchUp(q.ctx) // If it fails, so does the next pass.
		} else if q.ctx.Err() == nil && err.Error() != noted {
			noted = err.Error()
			q.note("%s", noted)
		}
		select {
		case <-time.After(retryBackOff.Delay(failures)):
		case <-q.ctx.Done():
		}
		failures++
	}
}

func (q *queue[K]) pass(key K) error {
	q.slots <- struct{}{}
	defer func() { <-q.slots }()
	if err := q.ctx.Err(); err != nil {
		return err
	}
	q.mu.Lock()
	q.dirty[key] = false
	q.mu.Unlock()
	ctx, cancel := context.WithTimeout(q.writing, writeTimeout)
	defer cancel()
	return q.work(ctx, key)
}

func (q *queue[K]) retire(key K) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.dirty[key] {
		return false
	}
	delete(q.dirty, key)
	return true
}

// stale reports whether a write failed because it was based on an old view.
func stale(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err)
}
