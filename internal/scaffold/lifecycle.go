package scaffold

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/phrase"
)

// lifecycle is what scenario.tmpl words. Ref is empty for a project without CRDs.
type lifecycle struct {
	Kind, Ref string
	// Sample is a file to apply, unless Inline holds the object as YAML.
	Sample, Inline string
	Needs          needs
	// Name is set if the scenario does not show the sample to work. Comment is the reason, a line an item.
	Name    string
	Comment []string
	stubs
	// Reached must come to hold after each apply, Stays at the end, and Gone after the deletion.
	Reached, Stays, Gone []expectation
	// Watched is a resource that the operator must watch. Asks is set where only its requests show that it ran.
	Watched string
	Asks    bool

	sample sample
	remarks
}

// stubs name the containers whose stubs differ from the default.
type stubs struct {
	// Unready ones never become ready, and Answering ones let every command succeed.
	Unready, Answering []string
}

// expectation is an `expect` step, unless Verb says otherwise.
type expectation struct {
	Verb, Ref, Namespace  string
	Condition, Match, CEL string
	Count                 int
	MayBeEmpty            bool
	Within                time.Duration
}

const (
	podIsNotReady    = `self.status.phase != 'Succeeded' && !self.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')`
	podIsNotRunning  = `self.status.phase != 'Succeeded' && self.status.phase != 'Running'`
	somethingIsAmiss = `self.status.?conditions.orValue([]).exists(c, c.status != 'True' && c.type in ['Ready', 'Available', 'Healthy'] || c.status == 'True' && c.?reason.orValue('').endsWith('Failed'))`
	lacksReplicas    = `self.status.?readyReplicas.orValue(0) < self.spec.replicas`
	allReady         = `self.status.?readyReplicas.orValue(0) == self.spec.replicas`
)

var noWorkloadIsShort = []expectation{
	{Verb: "absent", Ref: "deployment", CEL: lacksReplicas, MayBeEmpty: true},
	{Verb: "absent", Ref: "statefulset", CEL: lacksReplicas, MayBeEmpty: true},
}

// about has the sample, and as yet expects nothing of it.
func about(s sample) lifecycle {
	l := lifecycle{sample: s, Asks: true}
	if s.object == nil {
		l.notef("the project has no CRDs, so the scenario only starts the operator: add a step that applies what it acts on")
		return l
	}
	l.Kind, l.Ref, l.Sample, l.Needs = s.object.GetKind(), s.ref(), s.path, s.needs
	if s.path == "" || len(s.mended) > 0 || !s.alone {
		l.Inline = inline(s.object)
	}
	switch {
	case s.path == "":
		l.notef("the scenario makes up its %s, for want of a sample that works: check its fields", l.Kind)
	case len(s.mended) > 0:
		l.notef("%s does not fit the CRD, so the scenario holds a copy: check its %s", s.path, strings.Join(s.mended, ", "))
	}
	if len(s.needs.missing) > 0 {
		l.notef("the sample names %s, which the project does not have: apply it first, in place of any that the scenario makes up", phrase.List(s.needs.missing, "and"))
	}
	return l
}

// untried expects what the schema says that a healthy object would have.
func untried(s sample) lifecycle {
	l := about(s)
	if s.object == nil {
		return l
	}
	if s.reconciled {
		l.Watched = s.definition.Spec.Names.Plural
	}
	if l.Asks = !s.writesStatus; s.writesStatus {
		l.Reached = []expectation{{Ref: l.Ref, CEL: "has(self.status)"}}
	}
	for _, condition := range s.promises() {
		l.Reached = append(l.Reached, expectation{Ref: l.Ref, Condition: condition})
	}
	fields := s.version.Schema.OpenAPIV3Schema.Properties["status"].Properties
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch items := fields[name].Items; {
		case name == "conditions" && items != nil && items.Schema != nil && items.Schema.Properties["type"].Type == "string" && items.Schema.Properties["status"].Type == "string":
			cel := "self.?status.?conditions.orValue([]).all(c, !c['type'].matches('(Ready|Available|Healthy|Synced)$') || c['status'] == 'True')"
			if s.writesStatus {
				cel = "size(self.status.conditions) > 0 && " + cel
			}
			l.Stays = append(l.Stays, expectation{Ref: l.Ref, CEL: cel})
		case fields[name].Type == "string" && stateField.MatchString(name):
			l.Stays = append(l.Stays, expectation{Ref: l.Ref, CEL: fmt.Sprintf("!self.?status.?%s.hasValue() || %s", name, isWell(name))})
		}
	}
	l.Stays = append(l.Stays, noWorkloadIsShort...)
	l.Stays = append(l.Stays, expectation{Verb: "absent", Ref: "pod", CEL: podIsNotReady, MayBeEmpty: true})
	return l
}

// learnt expects what a sighting showed, if that was well, and otherwise what it should have shown.
func learnt(seen sighting, all []*crd) lifecycle {
	l := about(seen.sample)
	l.stubs, l.Asks = seen.stubs, false
	held := len(l.Unready) > 0
	for _, s := range seen.statements {
		e := s.wanted
		if held {
			e = s.now
		}
		e.Ref = l.Ref
		if l.Reached = append(l.Reached, e); s.health > healthy {
			l.Stays = append(l.Stays, e)
		}
	}
	if !held && seen.hasConditions {
		l.Stays = append(l.Stays, expectation{Verb: "absent", Ref: l.Ref, CEL: somethingIsAmiss})
	}
	if seen.hasStatus && len(l.Reached) == 0 {
		l.Reached = []expectation{{Ref: l.Ref, CEL: "has(self.status)"}}
	}
	for _, made := range seen.made {
		e, found := expectationOf(made, seen, all)
		if !found {
			continue
		}
		if seen.left != nil && !slices.Contains(seen.left, made) && e.CEL == "" {
			l.Gone = append(l.Gone, expectation{Verb: "absent", Ref: e.Ref, Namespace: e.Namespace})
		}
		if isWorkload(made.Key) && !held {
			e.CEL = strings.TrimPrefix(e.CEL+" && "+allReady, " && ")
		}
		l.Reached = appendNew(l.Reached, e)
	}
	for _, ref := range seen.refused {
		l.Reached = append(l.Reached, expectation{Ref: ref})
	}
	if seen.outcome() == dead {
		l.Stays = append(l.Stays, noWorkloadIsShort...)
	}
	l.expectPods(seen.scene, held)
	if seen.outcome() == idle {
		l.Name, l.Asks, l.Watched = "lifecycle without effects", true, seen.sample.definition.Spec.Names.Plural
	}
	// The default is 30 s.
	if within := (3 * seen.took).Round(10 * time.Second); within > 30*time.Second && seen.outcome() <= hollow {
		for at := range l.Reached {
			l.Reached[at].Within = within
		}
	}
	return l
}

// word matches a part of a name that is no hash or random suffix.
var word = regexp.MustCompile(`^([a-z]{0,4}|[a-z]*[aeiouy][a-z]*|[a-z]{0,2}\d{1,2}[a-z]?)$`)

// expectationOf names an object, if its name will be the same in another run, or else looks for it by its owner.
func expectationOf(made part, seen sighting, all []*crd) (e expectation, found bool) {
	owner := seen.sample.object
	if made.Namespace != seen.namespace {
		e.Namespace = made.Namespace
	}
	own := strings.FieldsFunc(strings.ReplaceAll(made.Name, owner.GetName(), "-"), func(r rune) bool { return strings.ContainsRune("-.:", r) })
	random := made.generated || strings.Contains(made.Name, seen.namespace) || slices.ContainsFunc(own, func(part string) bool { return !word.MatchString(part) })
	switch e.Ref = kindName(made.Kind, made.Group, all); {
	case strings.Contains(e.Namespace, seen.namespace), random && !made.owned, made.Kind == "Job", made.Kind == "ControllerRevision":
		// A Job that has finished may be removed at any time.
		return e, false
	case random:
		e.CEL = fmt.Sprintf("self.metadata.ownerReferences.exists(o, o.name == '%s')", owner.GetName())
	default:
		e.Ref += "/" + made.Name
	}
	return e, true
}

func (l *lifecycle) expectPods(s scene, held bool) {
	counts := map[string]int{s.namespace: 0}
	for _, pod := range s.serving() {
		counts[pod.Namespace]++
	}
	for _, namespace := range slices.Sorted(maps.Keys(counts)) {
		some := expectation{Ref: "pod", Count: counts[namespace], Condition: "Ready"}
		none := expectation{Verb: "absent", Ref: "pod", CEL: podIsNotReady, MayBeEmpty: some.Count == 0}
		if held {
			some.Condition, some.Match, none.CEL = "", "{status: {phase: Running}}", podIsNotRunning
		}
		if namespace != s.namespace {
			// Other pods may be there.
			some.Namespace, none.Namespace, some.Count = namespace, namespace, 0
		}
		if counts[namespace] > 0 {
			l.Reached = append(l.Reached, some)
		}
		l.Stays = append(l.Stays, none)
	}
}

// explain says what the scenario leaves unshown, and what to supply. ready is how the sample fared on stubs that become ready.
func (l *lifecycle) explain(ready sighting) {
	complaints := strings.Join(ready.complaints(), "; ")
	images := imagesOf(ready.pods)
	supply := fmt.Sprintf("To run it, add `pods: [{runtime: container}]` to %s, and under `images` any of these that no registry has: %s.", SetupName, strings.Join(images, ", "))
	switch outcome := ready.outcome(); {
	case outcome == hollow && len(l.Unready) > 0:
		l.Name = "creation without readiness"
		l.say(fmt.Sprintf("Stub pods cannot bring up %s, since they run no application: %s.", l.Ref, complaints),
			"So they are kept unready, and this scenario does not show that it works: only what the operator does until the application starts.",
			supply, "Then remove `pods` from "+ScenarioName+", and expect it to be ready.")
	case outcome == hollow:
		l.say(fmt.Sprintf("Stub pods cannot bring up %s, since they run no application: %s.", l.Ref, complaints), "So this scenario fails until the application runs.", supply)
	case outcome == dead:
		l.say(fmt.Sprintf("This scenario fails until %s comes up: %s.", l.Ref, complaints),
			"Correct the sample, or supply what that names: an object by a step before it, a server outside the cluster by `egress`.")
	case outcome == idle:
		l.say(fmt.Sprintf("The operator gave %s no status and made nothing for it, so this scenario does not show that it works.", l.Ref),
			"Apply the objects that it acts on, and expect what it does to them.")
	case len(l.Answering) > 0:
		l.say("The pods are stubs on which every command succeeds, so this scenario tests the operator and not the application.", supply)
	case len(images) > 0 && !ready.hasServers:
		l.say("The pods are stubs, so this scenario tests the operator and not the application.", supply)
	}
}

// say tells both the reader of the scenario and of init's output.
func (l *lifecycle) say(sentences ...string) {
	l.notes = append(l.notes, strings.Join(sentences, "\n"))
	const width = 120
	line := ""
	for _, word := range strings.Fields(strings.Join(sentences, " ")) {
		if line != "" && len(line)+len(word) >= width {
			l.Comment, line = append(l.Comment, line), ""
		}
		line = strings.TrimSpace(line + " " + word)
	}
	l.Comment = append(l.Comment, line)
}

func imagesOf(pods []*corev1.Pod) (images []string) {
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			images = appendNew(images, container.Image)
		}
	}
	return images
}
