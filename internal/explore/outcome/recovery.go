package outcome

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
)

const podReady = "status.conditions[type=Ready].status"

// TooFewReady is the Cause of a difference in the number of ready pods.
const TooFewReady = "ready pods"

var condition = regexp.MustCompile(`^status\.conditions\[[^\]]*\]\.status$`)

// recovery takes the place of the other comparisons once a pod or its machine has failed. Another member
// may then rightly lead, and a member may have been replaced, under another name, so
// all that is asked is that the system is as whole and as healthy as in the baselines.
func (c *comparison) recovery() {
	c.readyPods(missing)
	for _, of := range classesOf(c.wanted...) {
		ofKind := func(s state) int {
			return s.count(func(o *object) bool { return o.resource == of.resource })
		}
		if least, _ := spread(c.wanted, ofKind); ofKind(c.after) < least && len(c.after.classes[of]) < len(c.wanted[0].classes[of]) {
			c.number(of)
		}
		if of.resource.Group == "" && of.kind == "Secret" {
			c.recreation(of)
		}
		c.health(of)
	}
}

// health compares the fields that say whether an object is well.
func (c *comparison) health(of class) {
	is := c.after.only(of)
	if is == nil || c.wanted[0].only(of) == nil {
		return
	}
	paths := pathsOf(of, c.wanted[0], c.after)
	for _, at := range slices.Sorted(maps.Keys(paths)) {
		want, got := c.wanted[0].only(of).fields[at].value, is.fields[at].value
		sumsUp := condition.MatchString(at) && want == strconv.Quote("True") || at == "status.phase" || at == "status.state"
		if want != got && c.random[classField{of, at}] == "" && (sumsUp && !isBuiltIn(of.resource.Group) || at == "metadata.deletionTimestamp" && want == "") {
			c.reportField(of, paths[at], want, got, false)
		}
	}
}

func (c *comparison) readyPods(severity severity) {
	ready := func(s state) int {
		return s.count(func(o *object) bool {
			return o.Group == "" && o.Kind == "Pod" && o.otherNamespace == "" && o.fields[podReady].text == "True"
		})
	}
	if least, _ := spread(c.wanted, ready); ready(c.after) < least {
		const isReady = "p.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')"
		c.report(Difference{
			severity: severity, Cause: TooFewReady, id: fmt.Sprint("ready pods at ", c.To),
			Text:  fmt.Sprintf("ready pods: want %d, got %d", least, ready(c.after)),
			After: []Step{{Check: fmt.Sprintf("objects('pod').filter(p, %s).size() >= %d", isReady, least)}},
		})
	}
}

// count takes in the derived objects too.
func (s state) count(wanted func(*object) bool) (n int) {
	for _, o := range s.objects {
		if wanted(o) {
			n++
		}
	}
	return n
}
