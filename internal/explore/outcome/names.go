package outcome

import (
	"cmp"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/history"
)

// class is the objects that stand for one another from run to run: the one of a
// fixed name, or all whose names were generated alike.
type class struct {
	resource       schema.GroupResource
	kind           string
	otherNamespace string
	// name has a * for each part that is chosen at random.
	name string
}

func (c class) String() string { return strings.ToLower(c.kind) + "/" + c.name }

func (c class) fixed() bool {
	_, repeatable := template(c.name + c.otherNamespace)
	return repeatable && !strings.Contains(c.name, "*")
}

// kindRef is the class's kind as a scenario writes it. Only a built-in kind is sure to need no group.
func (c class) kindRef() string {
	if isBuiltIn(c.resource.Group) {
		return strings.ToLower(c.kind)
	}
	return c.resource.String()
}

// ref is the narrowest reference that chooses the class's objects in every run.
func (c class) ref() string {
	if !c.fixed() {
		return c.kindRef()
	}
	name, _ := template(c.name)
	return c.kindRef() + "/" + name
}

func (c class) compare(other class) int {
	return cmp.Or(cmp.Compare(c.String(), other.String()), cmp.Compare(c.resource.Group, other.resource.Group), cmp.Compare(c.otherNamespace, other.otherNamespace))
}

var wordInName = regexp.MustCompile(`[^-.:_*]+`)

// vocabulary holds the words that names had in every baseline. Any other word is
// taken to be random, whether the API server or the controller chose it.
type vocabulary map[string]bool

func learnVocabulary(ends []*Snapshot) vocabulary {
	runs := map[string]int{}
	for _, end := range ends {
		words := map[string]bool{}
		for _, p := range end.histories {
			for _, word := range wordInName.FindAllString(p.normalised, -1) {
				words[word] = true
			}
		}
		for word := range words {
			runs[word]++
		}
	}
	v := vocabulary{}
	for word, n := range runs {
		v[word] = n == len(ends)
	}
	return v
}

func (v vocabulary) generalise(name string) string {
	return wordInName.ReplaceAllStringFunc(name, func(word string) string {
		if v[word] {
			return word
		}
		return "*"
	})
}

func (v vocabulary) classOf(o *object) class {
	return class{resource: o.resource, kind: o.Kind, otherNamespace: o.otherNamespace, name: v.generalise(o.name)}
}

// Glob matches, in every run, the name that an object had in a baseline, whose last snapshot is end.
func (oracle *Oracle) Glob(end *Snapshot, resource schema.GroupResource, objectName string) string {
	normalised := cmp.Or(end.histories[name{resource, objectName}].normalised, normalise(objectName, end.namespace))
	return anyToken.ReplaceAllString(oracle.words.generalise(normalised), "*")
}

// Ref is the narrowest reference that chooses, in every run, an object of a baseline whose last snapshot is end.
func (oracle *Oracle) Ref(end *Snapshot, change *history.Change) string {
	resource := schema.GroupResource{Group: change.Group, Resource: change.Resource}
	return class{resource: resource, kind: change.Kind, name: oracle.Glob(end, resource, change.Name)}.ref()
}
