// Package gtid does arithmetic on MySQL's sets of global transaction identifiers.
package gtid

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Set is immutable. Its zero value is empty.
type Set struct {
	// spans are sorted, and neither overlap nor touch.
	spans map[source][]span
}

// source is a server's UUID and an optional tag, both in lower case.
type source struct{ uuid, tag string }

// span includes both its ends.
type span struct{ first, last uint64 }

// Parse reads a set as MySQL prints it, with any tags and line breaks. It also
// reads gtid_owned, in which each number is followed by "#" and its owner.
func Parse(text string) (Set, error) {
	spans := map[source][]span{}
	for group := range strings.SplitSeq(strings.ToLower(text), ",") {
		if group = strings.TrimSpace(group); group == "" {
			continue
		}
		uuid, rest, _ := strings.Cut(group, ":")
		if len(uuid) != 36 || strings.Trim(uuid, "0123456789abcdef-") != "" {
			return Set{}, fmt.Errorf("GTID set %q: %q is not a UUID", text, uuid)
		}
		from := source{uuid: uuid}
		for part := range strings.SplitSeq(rest, ":") {
			if part != "" && (part[0] == '_' || 'a' <= part[0] && part[0] <= 'z') {
				from.tag = part
				continue
			}
			s, ok := parseSpan(part)
			if !ok {
				return Set{}, fmt.Errorf("GTID set %q: %q is not an interval", text, part)
			}
			spans[from] = append(spans[from], s)
		}
	}
	for from := range spans {
		spans[from] = merge(spans[from])
	}
	return Set{spans}, nil
}

func parseSpan(text string) (s span, ok bool) {
	text, _, _ = strings.Cut(text, "#")
	first, last, ranged := strings.Cut(text, "-")
	if !ranged {
		last = first
	}
	var errFirst, errLast error
	s.first, errFirst = strconv.ParseUint(first, 10, 63)
	s.last, errLast = strconv.ParseUint(last, 10, 63)
	return s, errFirst == nil && errLast == nil && 0 < s.first && s.first <= s.last
}

// merge sorts and joins spans in place.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	merged := spans[:1]
	for _, s := range spans[1:] {
		if top := &merged[len(merged)-1]; s.first <= top.last+1 {
			top.last = max(top.last, s.last)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// Empty reports whether the set has no transaction.
func (s Set) Empty() bool { return len(s.spans) == 0 }

// Count returns the number of transactions.
func (s Set) Count() (n uint64) {
	for _, spans := range s.spans {
		for _, span := range spans {
			n += span.last - span.first + 1
		}
	}
	return n
}

// Contains reports whether every transaction of other is in s.
func (s Set) Contains(other Set) bool {
	for from, spans := range other.spans {
		mine := s.spans[from]
		for _, want := range spans {
			for len(mine) > 0 && mine[0].last < want.first {
				mine = mine[1:]
			}
			if len(mine) == 0 || mine[0].first > want.first || mine[0].last < want.last {
				return false
			}
		}
	}
	return true
}

// Union returns the transactions that are in either set.
func (s Set) Union(other Set) Set {
	spans := make(map[source][]span, len(s.spans))
	maps.Copy(spans, s.spans)
	for from, more := range other.spans {
		spans[from] = merge(slices.Concat(spans[from], more))
	}
	return Set{spans}
}

// From returns the transactions that began on the server with the given UUID, tagged or not.
func (s Set) From(uuid string) Set {
	spans := maps.Clone(s.spans)
	maps.DeleteFunc(spans, func(from source, _ []span) bool { return !strings.EqualFold(from.uuid, uuid) })
	return Set{spans}
}

// String returns the set on one line, in a form that MySQL reads.
func (s Set) String() string {
	var groups []string
	for from, spans := range s.spans {
		group := from.uuid
		if from.tag != "" {
			group += ":" + from.tag
		}
		for _, span := range spans {
			group += ":" + strconv.FormatUint(span.first, 10)
			if span.last != span.first {
				group += "-" + strconv.FormatUint(span.last, 10)
			}
		}
		groups = append(groups, group)
	}
	slices.Sort(groups)
	return strings.Join(groups, ",")
}

// MarshalText writes the set as MySQL does.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads that.
func (s *Set) UnmarshalText(text []byte) (err error) {
	*s, err = Parse(string(text))
	return err
}
