package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Period is the part of a history from one entry on.
type Period struct {
	// Namespace is the run's.
	Namespace string
	Kinds     Kinds
	Entries   []history.Entry
	From      int
	// Since names its beginning: "the upgrade".
	Since string
}

// life is what became of one name in a period.
type life struct {
	history.Key
	// was is the object at the beginning, or nil, and changes are the entries that followed.
	was     *history.Change
	changes []history.Entry
}

// lives gives those of the objects that a reference chose at some time in the period: first those that changed, in that order.
func (p Period) lives(ref scenario.Ref) ([]*life, error) {
	chooses, err := p.chooser(ref)
	if err != nil {
		return nil, err
	}
	all, chosen := map[history.Key]*life{}, map[history.Key]bool{}
	for _, entry := range p.Entries {
		change := entry.Change
		if change == nil {
			continue
		}
		l := cmp.Or(all[change.Key], &life{Key: change.Key})
		all[l.Key] = l
		switch {
		case entry.Seq >= p.From:
			l.changes, chosen[l.Key] = append(l.changes, entry), chooses(change) || chosen[l.Key]
		case change.Type == history.Deleted:
			l.was, chosen[l.Key] = nil, false
		default:
			l.was, chosen[l.Key] = change, chooses(change)
		}
	}
	maps.DeleteFunc(all, func(key history.Key, _ *life) bool { return !chosen[key] })
	first := func(l *life) int {
		if len(l.changes) == 0 {
			return len(p.Entries)
		}
		return l.changes[0].Seq
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *life) int { return cmp.Compare(first(a), first(b)) }), nil
}

// chooser gives a test that must be shown the changes in order.
func (p Period) chooser(ref scenario.Ref) (func(*history.Change) bool, error) {
	var sel selection
	if ref.Kind != scenario.KindAll {
		var err error
		if sel, err = NewState(p.Namespace, p.Kinds).selection(ref); err != nil {
			return nil, err
		}
	}
	// fixtures holds the UIDs of what the harness has installed, and of what its workloads make of that.
	fixtures := map[string]bool{}
	return func(change *history.Change) bool {
		var partial metav1.PartialObjectMetadata
		derived := change.Decode(&partial) == nil && slices.ContainsFunc(partial.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return fixtures[string(owner.UID)] && slices.Contains([]string{"Pod", "ReplicaSet", "ControllerRevision", "Job"}, change.Kind)
		})
		fixtures[change.UID] = fixtures[change.UID] || derived || IsFixture(change)
		if ref.Kind == scenario.KindAll {
			return !fixtures[change.UID] && Stirs(history.Entry{Change: change})
		}
		return change.GroupKind() == sel.kind.GroupKind() && sel.includes(change) && (ref.Name != "" || !fixtures[change.UID])
	}, nil
}

// Unchanged requires that nothing which a reference chooses was made, changed or deleted in the period, if only for a moment.
func (p Period) Unchanged(ref scenario.Ref, ignore Masks) error {
	lives, err := p.lives(ref)
	if err != nil {
		return err
	}
	lives = slices.DeleteFunc(lives, func(l *life) bool { return ignore.Cover(l.Kind, "") })
	var accounts [][]string
	first := 0
	for _, l := range lives {
		if lines, seq := p.account(l, func(path string) bool { return !ignore.Cover(l.Kind, path) }); len(lines) > 0 {
			accounts, first = append(accounts, lines), cmp.Or(first, seq)
		}
	}
	switch {
	case len(accounts) > 0:
		return &Violation{Message: fmt.Sprintf("%s changed since %s", phrase.Count(len(accounts), "object"), p.Since), Details: abridge(accounts), Seq: first}
	case len(lives) == 0:
		return &Inconclusive{Message: "there has been no such object since " + p.Since}
	}
	return nil
}

// account tells what happened to an object, as far as the fields that count go, and gives the first entry that shows it.
func (p Period) account(l *life, counts func(path string) bool) (lines []string, seq int) {
	var events []string
	type values struct{ first, last string }
	fields := map[string]values{}
	before := l.was
	for _, entry := range l.changes {
		if change := entry.Change; change.Type != history.Updated || before == nil {
			events, seq = append(events, string(change.Type)), cmp.Or(seq, entry.Seq)
		} else if len(events) == 0 {
			differences("", decoded(before), decoded(change), func(path string, was, is any) {
				if counts(path) {
					fields[path], seq = values{cmp.Or(fields[path].first, spell(was)), spell(is)}, cmp.Or(seq, entry.Seq)
				}
			})
		}
		before = entry.Change
	}
	switch {
	case len(events) > 0:
		return []string{fmt.Sprintf("%s was %s", l.Key, phrase.List(events[:min(len(events), 2)], "and"))}, seq
	case len(fields) == 0:
		return nil, 0
	}
	lines = []string{l.String() + " was changed"}
	if writer := writerOf(p.Entries, seq); writer != "" {
		lines[0] += " by " + writer
	}
	const most = 8
	for _, path := range slices.Sorted(maps.Keys(fields))[:min(len(fields), most)] {
		switch v := fields[path]; {
		case v.first == v.last:
			lines = append(lines, "  "+path+": changed, and changed back")
		case l.Group == "" && l.Kind == "Secret" && !strings.HasPrefix(path, "metadata.labels"):
			lines = append(lines, "  "+path+": changed")
		default:
			lines = append(lines, fmt.Sprintf("  %s: %s -> %s", path, excerpt(v.first, v.last), excerpt(v.last, v.first)))
		}
	}
	if len(fields) > most {
		lines = append(lines, "  and "+phrase.Count(len(fields)-most, "more field"))
	}
	return lines, seq
}

func decoded(change *history.Change) (content any) {
	_ = json.Unmarshal(change.Object, &content) // The feed has decoded it once.
	return content
}

func spell(value any) string {
	if value == nil {
		return "nothing"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	return strings.TrimSpace(text.String())
}

// excerpt gives a value, or if that is a long text, its first line that the other lacks.
// No line is cut, since only the whole of a Secret's value is sure to be recognised and redacted.
func excerpt(value, other string) string {
	const long = 120
	var text, otherText string
	if len(value) <= long || json.Unmarshal([]byte(value), &text) != nil || !strings.Contains(text, "\n") {
		return value
	}
	_ = json.Unmarshal([]byte(other), &otherText) // What is no text has no lines.
	lines, others := strings.Split(text, "\n"), strings.Split(otherText, "\n")
	if at := slices.IndexFunc(lines, func(line string) bool { return !slices.Contains(others, line) }); at >= 0 {
		return fmt.Sprintf("%s, with %s", phrase.Count(len(lines), "line"), spell(lines[at]))
	}
	return phrase.Count(len(lines), "line")
}

func abridge(accounts [][]string) []string {
	const most = 10
	lines := slices.Concat(accounts[:min(len(accounts), most)]...)
	if len(accounts) > most {
		lines = append(lines, "and "+phrase.Count(len(accounts)-most, "more object"))
	}
	return lines
}
