package scenario

import (
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Lazy is a part of a scenario whose ${{ }} are expanded when the run gets to it.
// It is safe for concurrent use.
type Lazy[T any] struct {
	position source.Position
	// node is what was written; nil for a Fixed value.
	node    *yamlfile.Node
	preview T
	resolve func(expr.Scope) (T, error)
}

// Fixed makes a Lazy of a value that was built in Go.
func Fixed[T any](value T, at source.Position) Lazy[T] {
	return Lazy[T]{position: at, preview: value}
}

// lazy reads n now, as far as r can, and again whenever it is resolved.
func lazy[T any](r *reader, n *yamlfile.Node, f form[T]) Lazy[T] {
	if r.outline == nil {
		// Mistakes in what a run has not yet reached are reported when it does.
		r = &reader{manifests: r.manifests, charts: r.charts, checkout: r.checkout, scope: r.scope, outline: newOutline(true)}
	}
	manifests, charts, checkout, key := r.manifests, r.charts, r.checkout, r.key
	return Lazy[T]{
		position: n.Position,
		node:     n,
		preview:  f.of(r, n),
		resolve: func(scope expr.Scope) (T, error) {
			scope.Budget = new(expr.Budget)
			run := &reader{manifests: manifests, charts: charts, checkout: checkout, scope: scope, key: key}
			value := f.of(run, n)
			if len(run.errs) > 0 {
				var none T
				return none, join(run.errs)
			}
			return value, nil
		},
	}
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
