package scenario

import (
	"github.com/seatrial/seatrial/internal/expr"
	"github.com/seatrial/seatrial/internal/source"
)

// Lazy is a part of a scenario whose ${{ }} are expanded when the run gets to it.
// It is safe for concurrent use.
type Lazy[T any] struct {
	position source.Position
	preview  T
	resolve  func(expr.Scope) (T, error)
}

// Fixed makes a Lazy of a value that was built in Go.
func Fixed[T any](value T, at source.Position) Lazy[T] {
	return Lazy[T]{position: at, preview: value}
}

// Position is where the part was written.
func (l Lazy[T]) Position() source.Position { return l.position }

// Resolve expands the part in scope. What was read from a file is built afresh
// each time, so the caller may change it.
func (l Lazy[T]) Resolve(scope expr.Scope) (T, error) {
	if l.resolve == nil {
		return l.preview, nil
	}
	return l.resolve(scope)
}

// Preview returns the part as far as it is known before any run, for planning.
// Text whose ${{ }} needs more than vars is as written, and any other such value
// is zero. The result is shared and must not be changed.
func (l Lazy[T]) Preview() T { return l.preview }
