package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// maxErrors bounds one report: past it, more lines tell a reader nothing new.
const maxErrors = 200

// join makes one error of a flat list of *source.Error, in the order of their
// places. A mistake that several runs or files share is listed once.
func join(errs []error) error {
	var flat []*source.Error
	seen := map[string]bool{}
	var add func(error)
	add = func(err error) {
		if err == nil || seen[err.Error()] {
			return
		}
		if several, ok := err.(interface{ Unwrap() []error }); ok {
			for _, one := range several.Unwrap() {
				add(one)
			}
			return
		}
		seen[err.Error()] = true
		placed, ok := errors.AsType[*source.Error](err)
		if !ok {
			placed = &source.Error{Cause: err}
		}
		flat = append(flat, placed)
	}
	for _, err := range errs {
		add(err)
	}
	slices.SortStableFunc(flat, func(a, b *source.Error) int {
		p, q := a.Position, b.Position
		return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
	})
	var listed []error
	for _, err := range flat[:min(len(flat), maxErrors)] {
		listed = append(listed, err)
	}
	if len(flat) > maxErrors {
		listed = append(listed, source.Position{}.Errorf("and more errors; only the first %d are listed", maxErrors))
	}
	return errors.Join(listed...)
}

// suggest ends a message about a word that is not among the candidates.
func suggest(word string, candidates []string) string {
	const listed = 12
	name, near := phrase.Nearest(word, candidates)
	switch {
	case len(candidates) == 0:
		return ""
	case near:
		return fmt.Sprintf("; did you mean %q?", name)
	case len(candidates) == 1:
		return "; there is only " + name
	case len(candidates) > listed:
		return fmt.Sprintf("; the nearest is %q", name)
	}
	return "; there are " + phrase.List(candidates, "and")
}
