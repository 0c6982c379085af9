package secret

import (
	"slices"
	"sort"
	"strings"
)

const (
	// shortest is the least length of a text that is looked for.
	shortest = 4
	// distinctive is the length from which a text is replaced even inside a word:
	// "root" is in "chroot" by chance, while eight bytes rarely are.
	distinctive = 8
)

// needle is one spelling of a value.
type needle struct{ text, value, token string }

type needles struct {
	byPrefix map[string][]needle  // longest first
	pairs    [1 << 16 / 64]uint64 // the first two bytes of each needle, to spare most look-ups
}

func pair(text string) uint16 { return uint16(text[0])<<8 | uint16(text[1]) }

func (m *needles) add(n needle) {
	if len(n.text) < shortest {
		return
	}
	if m.byPrefix == nil {
		m.byPrefix = map[string][]needle{}
	}
	alike := m.byPrefix[n.text[:shortest]]
	// Of two values with one spelling, the earlier gives the token.
	at := sort.Search(len(alike), func(i int) bool { return len(alike[i].text) < len(n.text) })
	m.byPrefix[n.text[:shortest]] = slices.Insert(alike, at, n)
	m.pairs[pair(n.text)/64] |= 1 << (pair(n.text) % 64)
}

// like returns the needles that begin as text does.
func (m *needles) like(text string) []needle {
	if p := pair(text); m.pairs[p/64]&(1<<(p%64)) == 0 {
		return nil
	}
	return m.byPrefix[text[:shortest]]
}

// replace replaces many texts in one pass. Unlike strings.Replacer it knows
// word boundaries, and leaves nothing of two texts that overlap.
func (s Set) replace(text string, token func(needle) string) string {
	if s.Empty() {
		return text
	}
	var out strings.Builder
	done := 0 // text[:done] is accounted for in out.
	for i := 0; i+shortest <= len(text); i++ {
		if text[i] == '[' && strings.HasPrefix(text[i:], tokenPrefix) {
			i += len(tokenPrefix) - 1
			continue
		}
		found, length := s.at(text, i)
		if length == 0 {
			continue
		}
		if i >= done {
			out.WriteString(text[done:i])
			out.WriteString(token(found))
		}
		done = max(done, i+length)
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// at returns the needle that covers the most from text[i] on, and how much that is.
func (s Set) at(text string, i int) (found needle, longest int) {
	for _, l := range s.layers {
		for _, n := range l.needles.like(text[i:]) {
			if len(n.text) <= longest {
				break
			}
			length := covered(text[i:], n.text)
			if length > longest && (length >= distinctive || beginsWord(text, i) && isBoundary(text, i+length)) && !s.exempts(n.value) {
				found, longest = n, length
			}
		}
	}
	return found, longest
}

// covered gives the length of the spelling at the start of text, or else of as much
// of it as a message has kept before the "..." with which it was cut short.
func covered(text, spelling string) int {
	same := 0
	for same < min(len(text), len(spelling)) && text[same] == spelling[same] {
		same++
	}
	if same == len(spelling) {
		return same
	}
	// The spelling may itself go on with dots.
	for kept := same; kept >= max(shortest, same-len("...")); kept-- {
		if strings.HasPrefix(text[kept:], "...") {
			return kept
		}
	}
	return 0
}

// beginsWord counts the text that follows a one-letter flag, as in "mysql -psesame", as a word.
func beginsWord(text string, i int) bool {
	afterFlag := i >= 2 && text[i-2] == '-' && (i == 2 || text[i-3] == ' ')
	return afterFlag || isBoundary(text, i)
}

func isBoundary(text string, i int) bool {
	return i == 0 || i == len(text) || !isAlphanumeric(text[i-1]) || !isAlphanumeric(text[i])
}

func isAlphanumeric(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}
