package explore

import (
	"context"
)

// slots bounds how many do something at once.
type slots chan struct{}

// await returns the function that gives a slot back, unless ctx ends first.
func (s slots) await(ctx context.Context) (release func(), ok bool) {
	select {
	case s <- struct{}{}:
		return func() { <-s }, true
	case <-ctx.Done():
		return nil, false
	}
}

// try is await for a slot that is free now.
func (s slots) try() (release func(), ok bool) {
	select {
	case s <- struct{}{}:
		return func() { <-s }, true
	default:
		return nil, false
	}
}

func (s slots) take() (release func()) {
	release, _ = s.await(context.Background())
	return release
}
