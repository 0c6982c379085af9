package redact

import (
	"slices"
	"strings"
)

const (
	// shortest is the least length of a text that is looked for.
	shortest = 4
	// distinctive is the length from which a text is replaced even inside a word:
	// "root" is in "chroot" by chance, while eight bytes rarely are.
	distinctive = 8
)

type needle struct{ text, token string }

// matcher replaces many texts in one pass. Unlike strings.Replacer it knows
// word boundaries, and leaves nothing of two texts that overlap.
type matcher struct {
	byPrefix map[string][]needle  // longest first
	pairs    [1 << 16 / 64]uint64 // the first two bytes of each needle, to spare most look-ups
}

func (m *matcher) empty() bool { return len(m.byPrefix) == 0 }

func pair(text string) uint16 { return uint16(text[0])<<8 | uint16(text[1]) }

func (m *matcher) add(text, token string) {
	if len(text) < shortest {
		return
	}
	if m.byPrefix == nil {
		m.byPrefix = map[string][]needle{}
	}
	needles := m.byPrefix[text[:shortest]]
	if slices.ContainsFunc(needles, func(n needle) bool { return n.text == text }) {
		return
	}
	at, _ := slices.BinarySearchFunc(needles, len(text), func(n needle, length int) int { return length - len(n.text) })
	m.byPrefix[text[:shortest]] = slices.Insert(needles, at, needle{text, token})
	m.pairs[pair(text)/64] |= 1 << (pair(text) % 64)
}

func (m *matcher) replace(text string) string {
	if m.empty() {
		return text
	}
	var out strings.Builder
	done := 0 // text[:done] is accounted for in out.
	for i := 0; i+shortest <= len(text); i++ {
		if text[i] == '[' && strings.HasPrefix(text[i:], tokenPrefix) {
			i += len(tokenPrefix) - 1
			continue
		}
		if p := pair(text[i:]); m.pairs[p/64]&(1<<(p%64)) == 0 {
			continue
		}
		found, ok := m.at(text, i)
		if !ok {
			continue
		}
		if i >= done {
			out.WriteString(text[done:i])
			out.WriteString(found.token)
		}
		done = max(done, i+len(found.text))
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// at returns the longest needle that begins at text[i].
func (m *matcher) at(text string, i int) (needle, bool) {
	for _, n := range m.byPrefix[text[i:i+shortest]] {
		if !strings.HasPrefix(text[i:], n.text) {
			continue
		}
		if len(n.text) >= distinctive || beginsWord(text, i) && isBoundary(text, i+len(n.text)) {
			return n, true
		}
	}
	return needle{}, false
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
