package outcome

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Span is the part of a run that a comparison is about, as checkpoints count. 0 is the start.
type Span struct {
	From, To int
	// Skipped is a checkpoint between them whose state the controller was kept from seeing, or 0.
	Skipped int
	// Stale says that the controller's view was out of date in the span.
	Stale bool
	// Restarted says that the fault has put a new process in the controller's place, in the span or before.
	Restarted bool
	// PodsFailed says that the fault has hit a pod or its machine, in the span or before.
	PodsFailed bool
	// Upgrade is set if the fault was one, in the span or before.
	Upgrade *Upgrade
	// Gone is a checkpoint, To at the latest, just before which the user deleted a resource that was in the middle of an operation; or 0.
	Gone int
	// Tampered is an object that somebody has changed or deleted behind the controller's back, or nil.
	Tampered *Tampered
	// Undone is the state while the resource had another value, which has been set back; or nil.
	Undone *Snapshot
	// Edited names that resource, as plural.group/name.
	Edited string
}

// comparison is one call of Compare.
type comparison struct {
	*Oracle
	Span
	before, after state
	wanted        []state
	found         []Difference
	excused       []Excuse
}

// Compare gives the differences of a run from the baselines, the most telling first.
// Before and after are its snapshots at the two ends of the span.
func (oracle *Oracle) Compare(span Span, before, after *Snapshot) []Difference {
	return oracle.compare(span, before, after).found
}

// Excuses gives what Compare sees and lets pass.
func (oracle *Oracle) Excuses(span Span, before, after *Snapshot) []Excuse {
	return oracle.compare(span, before, after).excused
}

func (oracle *Oracle) compare(span Span, before, after *Snapshot) *comparison {
	return oracle.judge(span, before, after, func(c *comparison) {
		switch {
		case span.PodsFailed:
			c.recovery()
		case span.Tampered != nil:
			c.repair()
		case span.Undone != nil:
			c.residue()
		default:
			c.sameness()
		}
	})
}

func (oracle *Oracle) judge(span Span, before, after *Snapshot, by func(*comparison)) *comparison {
	oracle.mu.RLock()
	defer oracle.mu.RUnlock()
	c := &comparison{Oracle: oracle, Span: span, before: oracle.sort(before), after: oracle.sort(after), wanted: oracle.checkpoints[span.To]}
	by(c)
	slices.SortStableFunc(c.found, func(a, b Difference) int { return cmp.Compare(a.severity, b.severity) })
	return c
}

// classes are those that the run or a baseline has.
func (c *comparison) classes() []class { return classesOf(append(slices.Clone(c.wanted), c.after)...) }

// sameness asks for the baselines' very state.
func (c *comparison) sameness() {
	for _, class := range c.classes() {
		if c.outlivesItsOwner(class) {
			c.excuse(class, "", Retained)
			continue
		}
		c.recreation(class)
		if c.number(class) {
			c.fields(class, func(string, []string) bool { return true })
		}
	}
	c.compareLinks()
	if !c.podsOutlive() {
		c.pods()
	}
}

// report makes a difference's id of its cause, unless it has one.
func (c *comparison) report(d Difference) {
	if d.id, d.checkpoint = cmp.Or(d.id, d.Cause), c.To; c.chance[d.id] {
		c.excused = append(c.excused, Excuse{What: d.id, Why: SeenClean})
	} else {
		c.found = append(c.found, d)
	}
}

// excuse takes "" for the object as a whole.
func (c *comparison) excuse(of class, at string, why Reason) {
	c.excused = append(c.excused, Excuse{What: strings.TrimSpace(of.String() + " " + at), Why: why})
}

// number checks how many objects a class has, and reports whether they can be set beside the baselines'.
func (c *comparison) number(of class) bool {
	size := func(s state) int { return len(s.classes[of]) }
	got := size(c.after)
	least, most := spread(c.wanted, size)
	if got >= least && got <= most {
		if least != most {
			c.excuse(of, "", Random)
		}
		return got > 0 && least == most
	}
	if got > most && c.isRelic(of) {
		c.excuse(of, "", Inherited)
		return false
	}
	// Any controller puts back what an old view of its resource asks for, and the garbage collector takes all but the claims.
	if got > most && of.isClaim() && c.Stale && c.Restarted && c.From == c.To && len(c.before.classes[of]) <= most {
		c.excuse(of, "", Revived)
		return false
	}
	d := Difference{severity: surplus, Cause: "surplus " + of.String()}
	if got < least {
		d = Difference{severity: missing, Cause: "missing " + of.String()}
	}
	// What was only ever made for a state that the controller did not see may rightly be missing.
	if got < least && c.Skipped > 0 && size(c.checkpoints[c.Skipped][0]) > size(c.checkpoints[c.From][0]) {
		c.excuse(of, "", Unseen)
		return false
	}
	d.id = fmt.Sprint(d.Cause, " at ", c.To)
	switch {
	case of.fixed() && got == 0:
		d.Text, d.After = of.String()+" is missing", []Step{of.expect()}
	case of.fixed():
		d.Text, d.After = c.after.only(of).String()+leftOver(c.after.only(of)), []Step{of.absent()}
	case got == 1 && most == 0:
		d.Text, d.After = c.after.only(of).String()+leftOver(c.after.only(of)), c.countSteps(of, least, most)
	default:
		d.Text, d.After = fmt.Sprintf("%s: want %s, got %d", of, between(least, most), got), c.countSteps(of, least, most)
	}
	c.report(d)
	return false
}

func leftOver(o *object) string {
	if _, terminating := o.fields["metadata.deletionTimestamp"]; terminating {
		return " is stuck terminating"
	}
	return " is left over"
}

func between(least, most int) string {
	if least == most {
		return strconv.Itoa(least)
	}
	return fmt.Sprintf("%d to %d", least, most)
}

// countSteps counts the whole kind if that will do, since a fix may well change how the objects are named.
func (c *comparison) countSteps(of class, least, most int) []Step {
	ofKind := func(s state) int {
		return s.count(func(o *object) bool { return o.resource == of.resource && o.otherNamespace == of.otherNamespace })
	}
	if all, allMost := spread(c.wanted, ofKind); all == allMost && all != ofKind(c.after) {
		step := of.expect()
		if step.Count = &all; all == 0 {
			step = of.absent()
		}
		return []Step{step}
	}
	// A name that the baselines knew belongs to a class of its own, whatever else it matches.
	var others []string
	for _, other := range classesOf(c.wanted...) {
		if other.resource == of.resource && other.fixed() && !hasToken(other.name) {
			others = append(others, strconv.Quote(other.name))
		}
	}
	shape := strings.ReplaceAll(regexp.QuoteMeta(anyToken.ReplaceAllString(of.name, "*")), `\*`, `.+`)
	size := fmt.Sprintf("objects(%q).filter(o, o.metadata.name.matches(%q) && !(o.metadata.name in [%s])).size()", of.kindRef(), "^"+shape+"$", strings.Join(others, ", "))
	if len(c.after.classes[of]) < least {
		return []Step{{Check: fmt.Sprintf("%s >= %d", size, least)}}
	}
	return []Step{{Check: fmt.Sprintf("%s <= %d", size, most)}}
}

// fields compares the objects of a class of which every run has as many, in the fields that matter.
func (c *comparison) fields(of class, matters func(at string, got []string) bool) {
	known := partsOf(pathsOf(of, c.wanted...))
	paths := pathsOf(of, c.wanted[0], c.after)
	for _, at := range slices.Sorted(maps.Keys(paths)) {
		model := c.wanted[0].classes[of]
		if run, has := c.stragglers[fieldAt{classField{of, at}, c.To}]; has && run == 0 {
			model = c.wanted[1].classes[of]
		}
		want, got := valuesOf(model, at), valuesOf(c.after.classes[of], at)
		if slices.Equal(want, got) || !matters(at, got) {
			continue
		}
		why, random := incidental(of.resource.Group, at), c.random[classField{of, at}]
		least, _ := spread(c.wanted, func(s state) int { return len(valuesOf(s.classes[of], at)) })
		switch {
		case why == Assigned:
			// A pod has dozens of these, some with random names.
			at = paths[at][0].name
		case why != "":
		case c.recordsUnseen(of, at):
			why = Unseen
		case c.leftAsItWas(of, at):
			why = Inherited
		case len(got) > 0 && random != "":
			why = random
		case len(got) == 0 && least == 0:
			why = Random
		case len(want) == 0 && c.randomKeys[classField{of, knownPart(paths[at], known)}]:
			at, why = knownPart(paths[at], known), Random
		case len(got) == 0 && allBlank(model, at), len(want) == 0 && allBlank(c.after.classes[of], at):
			why = Blank
		case len(want) == 0 && strings.HasPrefix(at, "status") && got[0] == strconv.Quote(timeToken):
			why = Diagnostic
		default:
			c.reportField(of, paths[at], without(want, got), without(got, want), random != "")
			continue
		}
		c.excuse(of, at, why)
	}
}

// recordsUnseen is true of a field that may count or remember a state that the controller did not see.
func (c *comparison) recordsUnseen(of class, at string) bool {
	if c.Skipped == 0 || !strings.HasPrefix(at, "status") && !strings.Contains(at, "annotations.") {
		return false
	}
	unseen := c.checkpoints[c.Skipped][0].classes[of]
	return len(unseen) > 0 && !slices.Equal(valuesOf(unseen, at), valuesOf(c.checkpoints[c.From][0].classes[of], at))
}

// knownPart is the longest beginning of a path that some baseline had.
func knownPart(p path, known map[string]bool) string {
	for len(p) > 0 && !known[p.String()] {
		p = p[:len(p)-1]
	}
	return p.String()
}

func allBlank(objects []*object, at string) bool {
	return !slices.ContainsFunc(objects, func(o *object) bool {
		f, has := o.fields[at]
		return has && !f.blank
	})
}

// without returns a value that is more often in values than in others, or "".
func without(values, others []string) string {
	others = slices.Clone(others)
	for _, value := range values {
		i := slices.Index(others, value)
		if i < 0 {
			return value
		}
		others = slices.Delete(others, i, i+1)
	}
	return ""
}

// reportField takes "" for a field that is not there. If random is set, any value will do.
func (c *comparison) reportField(of class, p path, want, got string, random bool) {
	at := p.String()
	show := func(value string) string {
		switch {
		case value == "" && p.counts():
			return "0"
		case value == "":
			return "nothing"
		case c.after.classes[of][0].isSecret(at) && value == got:
			return "another"
		case random || c.after.classes[of][0].isSecret(at):
			return "a value"
		}
		if same := sameLines(want, got); same > 0 {
			value = `"...` + value[same:]
		}
		return brief(value)
	}
	d := Difference{severity: altered, id: of.String() + " " + at, Cause: of.String() + " " + at, Text: fmt.Sprintf("%s %s: want %s, got %s", of, brief(at), show(want), show(got))}
	// To lose a field and to keep one are seldom one mistake.
	if got == "" {
		d.Cause += " is missing"
	} else if want == "" {
		d.Cause += " is left over"
	}
	if at == "metadata.deletionTimestamp" && want == "" {
		d.Text = of.String() + " is stuck terminating"
	}
	// That a Secret has a key, or lacks it, can be expected without its value.
	secret := c.after.classes[of][0].isSecret(at)
	if random || secret && got == "" {
		want = strconv.Quote(uidToken)
	}
	if secret && got != "" {
		got = strconv.Quote(uidToken)
	}
	if step, ok := fieldStep(of, p, want, got); ok {
		d.After = []Step{step}
	}
	c.report(d)
}

func fieldStep(of class, p path, want, got string) (_ Step, ok bool) {
	expect, absent := of.expect(), of.absent()
	if p.counts() {
		wanted, _ := strconv.Atoi(want)
		if n, _ := strconv.Atoi(got); n > wanted {
			absent.Match, ok = p.pattern(strconv.Itoa(wanted + 1))
			return absent, ok
		}
	}
	if value, ok := p.cel("self"); ok && want == strconv.Quote(currentToken) && got != "" {
		expect.CEL = value + " == self.metadata.generation"
		return expect, true
	}
	if expect.Match, ok = p.pattern(want); ok {
		return expect, true
	}
	if absent.Match, ok = p.pattern(got); ok {
		return absent, true
	}
	// Neither value would be the same again, but whether there is one will.
	unset, ok := p.pattern("null")
	expect.Match, absent.Match = unset, unset
	if want == "" {
		return expect, ok && !p.counts()
	}
	return absent, ok && got == ""
}
