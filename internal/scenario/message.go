package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/seatrial/seatrial/internal/source"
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

// nearest returns the candidate most like word, and whether it is near enough to
// have been meant.
func nearest(word string, candidates []string) (best string, near bool) {
	const longest = 64
	word = strings.ToLower(word[:min(len(word), longest)])
	least := -1
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate[:min(len(candidate), longest)])
		distance := 2 * levenshtein.ComputeDistance(word, lower)
		if distance == 4 && sameLetters(word, lower) {
			// Two letters swapped are one slip, though two edits.
			distance = 1
		}
		if least < 0 || distance < least {
			best, least = candidate, distance
		}
	}
	return best, least >= 0 && least/2 <= max(1, len(word)/3)
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// suggest ends a message about a word that is not among the candidates.
func suggest(word string, candidates []string) string {
	const listed = 12
	name, near := nearest(word, candidates)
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
	return "; there are " + enumerate(candidates, "and")
}

// enumerate gives "a, b and c".
func enumerate(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}
