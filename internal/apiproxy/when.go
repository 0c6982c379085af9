package apiproxy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// nearestShown is how many requests Nearest names.
const nearestShown = 5

// Matches reports whether when selects a request, Nth aside. As in RBAC, a
// resource does not stand for its subresources. A create with a generated name
// is selected by its prefix too.
func Matches(when scenario.When, request *history.Request) bool {
	return matchesVerb(when.Verb, request) && matchesResource(when.Resource, request) && matchesRequestName(when.Name, request)
}

func matchesVerb(verb string, request *history.Request) bool {
	switch verb {
	case "":
		return true
	case "write":
		return request.IsWrite()
	case "delete":
		return request.Verb == "delete" || request.Verb == "deletecollection"
	}
	return verb == request.Verb
}

func matchesResource(written string, request *history.Request) bool {
	if written == "" {
		return !IsChatter(request.Group, request.Resource)
	}
	qualified, subresource, _ := strings.Cut(written, "/")
	resource, group, hasGroup := strings.Cut(qualified, ".")
	if resource != request.Resource || (hasGroup && group != request.Group) {
		return false
	}
	return subresource == request.Subresource || subresource == "*" || (subresource == "" && request.Verb == "exec")
}

func matchesRequestName(glob string, request *history.Request) bool {
	return matchesName(glob, request.Name) || (request.GenerateName != "" && matchesName(glob, request.GenerateName))
}

func matchesName(glob, name string) bool {
	matched, _ := path.Match(glob, name) // A malformed glob matches nothing.
	return glob == "" || matched
}

// IsChatter reports whether a resource is leases or events, which change all
// the time and are selected only by name.
func IsChatter(group, resource string) bool {
	return isEvents(group, resource) || (group == "coordination.k8s.io" && resource == "leases")
}

func isEvents(group, resource string) bool {
	return resource == "events" && (group == "" || group == "events.k8s.io")
}

// Describe gives a request in the words of `when`: "update widgets/status a".
func Describe(request *history.Request) string {
	name := request.Name
	if name == "" && request.GenerateName != "" {
		name = request.GenerateName + "*"
	}
	return strings.TrimSpace(request.Verb + " " + resourceOf(request) + " " + name)
}

func resourceOf(request *history.Request) string {
	return path.Join(request.Resource, request.Subresource)
}

// Nearest describes the requests among entries that come closest to being
// selected, best first, for the reader of a fault that never fired.
func Nearest(when scenario.When, entries []history.Entry) []string {
	type candidate struct {
		text            string
		distance, count int
	}
	var candidates []*candidate
	byText := map[string]*candidate{}
	for _, entry := range entries {
		if entry.Request == nil {
			continue
		}
		text := Describe(entry.Request)
		if byText[text] == nil {
			byText[text] = &candidate{text: text, distance: distance(when, entry.Request)}
			candidates = append(candidates, byText[text])
		}
		byText[text].count++
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.distance, b.distance) })

	var nearest []string
	for _, c := range candidates[:min(len(candidates), nearestShown)] {
		if c.count > 1 {
			c.text += fmt.Sprintf(" (%d times)", c.count)
		}
		nearest = append(nearest, c.text)
	}
	return nearest
}

// distance is 0 for a match. A near spelling counts for less than a wrong verb,
// and one write for another for less than a read for a write.
func distance(when scenario.When, request *history.Request) (d int) {
	if !matchesVerb(when.Verb, request) {
		d += 4
		if wanted := (history.Request{Verb: when.Verb}); (when.Verb == "write" || wanted.IsWrite()) != request.IsWrite() {
			d += 4
		}
	}
	switch {
	case matchesResource(when.Resource, request):
	case matchesResource(path.Join(strings.Split(when.Resource, "/")[0], "*"), request):
		d += 2
	case when.Resource == "":
		d += 20
	default:
		d += 2 * min(levenshtein.ComputeDistance(strings.ToLower(when.Resource), resourceOf(request)), 10)
	}
	if !matchesRequestName(when.Name, request) {
		d += min(levenshtein.ComputeDistance(when.Name, request.Name), 5)
	}
	return d
}
