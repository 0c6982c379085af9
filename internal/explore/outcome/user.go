package outcome

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The comparisons here follow something that a user did and the baselines' did not. The controller rightly
// does more then, such as restarting pods, so each asks for less than the baselines' very state.

func (c class) isClaim() bool { return c.resource.Group == "" && c.kind == "PersistentVolumeClaim" }

// holdsData is true of what a careful controller does not remove or overwrite.
func (c class) holdsData() bool { return c.isClaim() || c.resource.Group == "" && c.kind == "Secret" }

func (c class) isJob() bool { return c.resource.Group == "batch" && c.kind == "Job" }

// outlivesItsOwner is true of what the baselines keep when the resource is deleted. Its state
// then depends on how far the operation had come.
func (c *comparison) outlivesItsOwner(of class) bool {
	if c.Gone == 0 {
		return false
	}
	return slices.ContainsFunc(classesOf(c.checkpoints[c.Gone]...), func(kept class) bool { return kept == of || kept.isClaim() && of.isClaim() })
}

// podsOutlive is outlivesItsOwner for the pods that built-in controllers make, as for a Deployment of the user's.
func (c *comparison) podsOutlive() bool {
	return c.Gone > 0 && len(c.checkpoints[c.Gone][0].runningImages()) > 0
}

// wellness asks only that pods are ready and that resources say they are well.
func (c *comparison) wellness() {
	for _, of := range classesOf(c.wanted...) {
		c.health(of)
	}
	c.readyPods(derivative)
}

// IsWell reports whether a state has as many ready pods as the baselines at a checkpoint, and their conditions.
func (oracle *Oracle) IsWell(checkpoint int, s *Snapshot) bool {
	return len(oracle.judge(Span{From: checkpoint, To: checkpoint}, s, s, (*comparison).wellness).found) == 0
}

// failing finds the fields of a status in which a controller says that it cannot do something.
var failing = regexp.MustCompile(`(?i)^status\.(\w*(error|failure)\w*|conditions\[type=\w*(error|degraded|fail|invalid|stalled)\w*\]\.status)$`)

// ReportsFailure reports whether a custom resource has such a field, and the baselines' has not.
func (oracle *Oracle) ReportsFailure(checkpoint int, s *Snapshot) bool {
	count := func(s *Snapshot) (n int) {
		for _, o := range s.objects {
			if isBuiltIn(o.Group) {
				continue
			}
			for at, f := range o.fields {
				if !f.blank && failing.MatchString(at) {
					n++
				}
			}
		}
		return n
	}
	return count(s) > count(oracle.checkpoints[checkpoint][0].Snapshot)
}

// IsRefusal reports whether differences are of a controller that has left things as they were, and says so in a condition.
func IsRefusal(differences []Difference) bool {
	isCondition := func(d Difference) bool { return strings.Contains(d.Cause, " status.conditions[") }
	isOutput := func(d Difference) bool { return !strings.Contains(d.Cause, " status.") && d.Cause != TooFewReady }
	return slices.ContainsFunc(differences, isCondition) && slices.ContainsFunc(differences, isOutput)
}

// AwaitsForcedRollback reports whether a StatefulSet is stuck on a pod that never became ready, although its template
// has been set back. Kubernetes leaves that pod for somebody to delete, unless the controller has taken the rollout on itself.
func (s *Snapshot) AwaitsForcedRollback() bool {
	for _, set := range s.objects {
		if set.Group != "apps" || set.Kind != "StatefulSet" || set.fields["spec.updateStrategy.type"].text != "RollingUpdate" {
			continue
		}
		for _, pod := range s.objects {
			revision, isOfASet := pod.fields["metadata.labels.controller-revision-hash"]
			if isOfASet && pod.Kind == "Pod" && pod.fields[podReady].text != "True" && strings.HasPrefix(revision.text, set.Name+"-") && revision.text != set.fields["status.updateRevision"].text {
				return true
			}
		}
	}
	return false
}

// Tampered names an object in the run's namespace.
type Tampered struct{ Group, Resource, Name string }

// repair asks that the object which was tampered with is as it was, and that all is well.
func (c *comparison) repair() {
	resource := schema.GroupResource{Group: c.Tampered.Group, Resource: c.Tampered.Resource}
	for _, of := range c.classes() {
		if of.resource != resource || of.name != c.Tampered.Name || of.otherNamespace != "" {
			continue
		}
		// A pod that is lost may be replaced under another name.
		if of.kind != "Pod" && c.number(of) {
			// An object that is made anew lacks the notes that the controller had put on it since.
			c.fields(of, func(at string, _ []string) bool {
				return !strings.Contains(at, "annotations.") && !strings.HasPrefix(at, "status")
			})
		}
	}
	c.wellness()
}

// residue asks that nothing stays of a value that has been set back, and that all is well again.
func (c *comparison) residue() {
	undone := c.sort(c.Undone)
	for _, of := range c.classes() {
		_, most := spread(c.wanted, func(s state) int { return len(s.classes[of]) })
		surplus := len(c.after.classes[of]) > most
		if of.isClaim() || of.isJob() || surplus && of.holdsData() {
			continue
		}
		// An object for each version of its content has a name of its own, and the old ones go with their owner.
		if surplus && len(c.after.classes[of]) > len(undone.classes[of]) || surplus && of.kind == "ConfigMap" && c.isOldVersion(of) {
			c.excuse(of, "", Retained)
		} else if c.number(of) {
			c.fields(of, func(at string, got []string) bool {
				if of.ref() == c.Edited && strings.HasPrefix(at, "spec.") && len(got) == 0 {
					c.excuse(of, at, FilledIn)
					return false
				}
				// An annotation that has changed both ways counts the changes, or tells of the last.
				if !isOutput(at) || hasToken(strings.Join(got, "")) || strings.Contains(at, "annotations.") && !slices.Equal(got, valuesOf(undone.classes[of], at)) {
					c.excuse(of, at, Diagnostic)
					return false
				}
				return true
			})
		}
	}
	c.wellness()
}

// isOldVersion is true of objects whose names end in something like a hash.
func (c *comparison) isOldVersion(of class) bool {
	return !of.fixed() && !slices.ContainsFunc(c.after.classes[of], func(o *object) bool {
		return !o.owned || !strings.ContainsAny(o.Name[strings.LastIndexAny(o.Name, "-.")+1:], "0123456789")
	})
}

// isOutput is false of a status, which may tell of the past, and of a template of claims, which cannot
// be changed: the claims themselves show whether the controller has acted.
func isOutput(at string) bool {
	return !strings.HasPrefix(at, "status") && !strings.HasPrefix(at, "spec.volumeClaimTemplates")
}
