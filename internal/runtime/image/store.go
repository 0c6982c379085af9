package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/runtime/backoff"
)

// Store gets images for one process, and keeps them from being pruned until it is closed.
type Store struct {
	display *display
	limits  limits
	engine  engine

	working sync.WaitGroup

	mu       sync.Mutex
	attempts map[request]*attempt
	held     []*entry
	closed   bool
}

// request is all that the outcome of a Get depends on.
type request struct {
	name string
	from Source
	// stamp tells one version of an archive or a layout from the next.
	stamp stamp
}

// attempt is the work on one request, which all who make that request share.
type attempt struct {
	cancel  context.CancelCauseFunc
	waiting int // Guarded by Store.mu.

	done  chan struct{}
	image Image
	err   error
	ended time.Time

	// earlier counts the failures before it, and retry is the attempt after it. Store.mu guards retry.
	earlier int
	retry   *attempt
}

func (a *attempt) finished() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

// retryBackOff spares a registry, however often a pod asks for an image that it lacks.
var retryBackOff = backoff.Policy{First: time.Second, Longest: 5 * time.Minute}

var errClosed = errors.New("the image store is closed")

// NewStore does no I/O. progress may be nil.
func NewStore(progress io.Writer) *Store {
	return &Store{display: newDisplay(progress), limits: defaultLimits, attempts: map[request]*attempt{}}
}

// Get returns an image, from the cache if it is there and the local engine has no
// other under that name. It is safe for concurrent use, in and across processes.
// The outcome, even a failure, is remembered until the archive or layout changes.
// A name that failed is tried again in the background, for a later call to find.
// Other work that no caller waits for any more is given up.
func (s *Store) Get(ctx context.Context, name string, from Source) (Image, error) {
	image, err := s.get(ctx, name, from)
	if err != nil {
		return Image{}, fmt.Errorf("%s: %w", from.describe(name), err)
	}
	return image, nil
}

func (s *Store) get(ctx context.Context, name string, from Source) (Image, error) {
	r := request{name: name, from: from}
	var err error
	switch {
	case from.Root != "":
		return plainRoot(from.Root)
	case from.Image != "":
		r = request{name: from.Image}
	case from.Archive != "":
		r.stamp, err = stampOf(from.Archive)
	case from.Layout != "":
		r.stamp, err = stampOf(indexOf(from.Layout))
	}
	if err != nil {
		return Image{}, err
	}
	a, err := s.join(ctx, r)
	if err != nil {
		return Image{}, err
	}
	defer s.leave(r, a)
	select {
	case <-a.done:
		return a.image, a.err
	case <-ctx.Done():
		return Image{}, context.Cause(ctx)
	}
}

func (s *Store) join(ctx context.Context, r request) (*attempt, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	a := s.attempts[r]
	switch {
	case a == nil:
		a = s.begin(r, 0)
	case a.retry != nil && a.retry.finished():
		a = a.retry
	case a.retry == nil && a.finished() && a.err != nil && r.from.path() == "" && time.Since(a.ended) > retryBackOff.Delay(a.earlier+1):
		a.retry = s.begin(r, a.earlier+1)
	}
	s.attempts[r] = a
	a.waiting++
	return a, nil
}

func (s *Store) begin(r request, earlier int) *attempt {
	shared, cancel := context.WithCancelCause(context.Background())
	a := &attempt{cancel: cancel, done: make(chan struct{}), earlier: earlier}
	s.working.Go(func() { s.run(shared, r, a) })
	return a
}

func (s *Store) run(ctx context.Context, r request, a *attempt) {
	defer close(a.done)
	defer a.cancel(nil)
	e, err := s.fetch(ctx, r)
	a.ended = time.Now()
	if err != nil {
		if a.err = err; ctx.Err() != nil {
			a.err = context.Cause(ctx)
		}
		return
	}
	a.image = e.image()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = append(s.held, e)
}

// leave forgets an unfinished attempt with its last caller, so that the next begins afresh.
func (s *Store) leave(r request, a *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a.waiting--
	if a.waiting == 0 && !a.finished() {
		a.cancel(nil)
		delete(s.attempts, r)
	}
}

// Close ends the work in hand and this Store's use of the images that it got. It
// may be called more than once.
func (s *Store) Close() {
	s.mu.Lock()
	s.closed = true
	for _, a := range s.attempts {
		a.cancel(errClosed)
		if a.retry != nil {
			a.retry.cancel(errClosed)
		}
	}
	s.mu.Unlock()
	s.working.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.held {
		e.release()
	}
	s.held = nil
}
