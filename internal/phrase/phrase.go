// Package phrase words what messages have in common: counts, lists, and the word
// that was probably meant.
package phrase

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Count gives "1 row" or "2 rows".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// List gives "a, b and c".
func List(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}

// Nearest returns the candidate most like word, and whether it is near enough to
// have been meant.
func Nearest(word string, candidates []string) (best string, near bool) {
	least := -1
	for _, candidate := range candidates {
		if d := distance(word, candidate); least < 0 || d < least {
			best, least = candidate, d
		}
	}
	return best, least >= 0 && least/edit <= max(1, len(comparedPart(word))/3)
}

// OneSlipApart reports whether two words differ by no more than their case and
// one letter, or two letters that are swapped.
func OneSlipApart(a, b string) bool { return distance(a, b) <= edit }

// edit is the distance of one wrong letter. Two letters swapped are a likelier slip, and count half.
const edit = 2

func distance(a, b string) int {
	a, b = comparedPart(a), comparedPart(b)
	edits := levenshtein.ComputeDistance(a, b)
	if edits == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return edit / 2
	}
	return edits * edit
}

// comparedPart bounds the cost of a comparison, which is quadratic.
func comparedPart(word string) string {
	const longest = 64
	return strings.ToLower(word[:min(len(word), longest)])
}
