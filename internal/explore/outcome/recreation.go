package outcome

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/seatrial/seatrial/internal/phrase"
)

// recreation catches harm that leaves no trace in the state: something was destroyed
// and made again.
//
// It is harmless to remove what the run ends without, or one of several objects
// with generated names. After a crash or a failed request, it is also harmless to
// start over with what has only just been made, or to put back an exact copy.
func (c *comparison) recreation(of class) {
	was, is := c.before.only(of), c.after.only(of)
	if !of.fixed() || is == nil || c.mayBeReplaced(of) {
		return
	}
	kept := func(same func(was, is *object) bool) bool {
		for i, s := range c.wanted {
			if was, is := c.checkpoints[c.From][i].only(of), s.only(of); was == nil || is == nil || !same(was, is) {
				return false
			}
		}
		return was != nil
	}
	sameObject := func(was, is *object) bool { return was.uid == is.uid }
	switch {
	case !kept(sameObject):
		c.deletedAgain(of, is)
	case !sameObject(was, is):
		byController := c.after.historyOf(is).deletes > c.before.historyOf(is).deletes
		switch {
		case is.derived && !byController:
		case (!c.Stale || isRule(is)) && isExactCopy(was, is):
			c.excuse(of, "", ExactCopy)
		default:
			c.reportLoss(of, "was deleted and made again", path{{name: "metadata"}, {name: "uid"}})
		}
	case is.owned:
		// A generated value has nothing to go by but its own past.
		for _, at := range slices.Sorted(maps.Keys(is.fields)) {
			sameValue := func(was, is *object) bool { return was.fields[at].text == is.fields[at].text }
			if is.isSecret(at) && c.random[classField{of, at}] != "" && kept(sameValue) && !sameValue(was, is) {
				c.reportLoss(of, "had "+at+" generated again", is.fields[at].path)
			}
		}
	}
}

// isExactCopy is true if an object that is nothing but its fields has come back with all of them.
func isExactCopy(was, is *object) bool {
	stateless := isBuiltIn(is.Group) && !slices.Contains([]string{"PersistentVolumeClaim", "Pod", "Job", "StatefulSet", "Namespace"}, is.Kind)
	return stateless && !slices.ContainsFunc(edits(was, is), func(e Edit) bool { return e.Path != "metadata.uid" && !strings.HasPrefix(e.Path, "status") })
}

// isRule is true of an object that serves nobody and holds nothing, so that a controller may drop it for as long as an old view says so.
func isRule(o *object) bool {
	return slices.Contains([]string{"policy", "autoscaling", rbacv1.GroupName}, o.Group) || o.Kind == "NetworkPolicy"
}

var notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9]+`)

func (c *comparison) reportLoss(of class, what string, at path) {
	d := Difference{severity: destroyed, Irreversible: true, Cause: of.String() + " " + what, Text: of.String() + " " + what}
	bind, verify := of.expect(), of.expect()
	bind.As = "old_" + notInIdentifier.ReplaceAllString(of.String(), "_")
	if value, ok := at.cel(""); ok {
		verify.CEL = "self" + value + " == " + bind.As + value
		d.Before, d.After = []Step{bind}, []Step{verify}
	}
	c.report(d)
}

// deletedAgain catches a controller that, on the word of a stale view, deletes the successor of what it meant.
func (c *comparison) deletedAgain(of class, is *object) {
	if !c.Stale || slices.ContainsFunc(c.wanted, func(s state) bool { return s.only(of) == nil }) {
		return
	}
	growth := func(before, after state, o *object) nameHistory {
		was, is := before.historyOf(o), after.historyOf(o)
		return nameHistory{ended: is.ended - was.ended, deletes: is.deletes - was.deletes}
	}
	var most nameHistory
	for i, s := range c.wanted {
		p := growth(c.checkpoints[c.From][i], s, s.only(of))
		most.ended, most.deletes = max(most.ended, p.ended), max(most.deletes, p.deletes)
	}
	got := growth(c.before, c.after, is)
	if got.ended <= most.ended || got.deletes <= most.deletes {
		return
	}
	const mark = "before-the-deletes"
	party := c.after.historyOf(is).writer.Reference()
	name, _ := template(of.name)
	c.report(Difference{
		severity: destroyed, Irreversible: true, Cause: of.String() + " was deleted and made again",
		Text:   fmt.Sprintf("%s was deleted and made again: want at most %s, got %d", of, phrase.Count(most.ended, "deletion"), got.ended),
		Before: []Step{{Mark: mark}},
		After:  []Step{{Requests: party, When: &Selector{Verb: "delete", Resource: of.resource.String(), Name: name}, Accepted: true, Since: mark, Max: &most.deletes}},
	})
}
