// Package podrule decides, by a scenario's `pods` rules, what runs in the place
// of each container.
package podrule

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/scenario"
)

// The runtimes that a rule may name.
const (
	Stub      = "stub"
	Process   = "process"
	MySQL     = "mysql"
	Container = "container"
)

// Set is a list of rules, ready for matching. Its zero value gives the defaults.
type Set struct {
	rules []rule
}

type rule struct {
	scenario.PodRule
	image, container, pod *regexp.Regexp
	labels                labels.Selector
}

// Compile prepares rules, of which the last that matches wins.
func Compile(rules []scenario.PodRule) (Set, error) {
	var set Set
	for _, r := range rules {
		selector, err := labels.Parse(r.Labels)
		if err != nil {
			return Set{}, r.Position.Errorf("labels: %w", err)
		}
		set.rules = append(set.rules, rule{r, glob(r.Image), glob(r.Container), glob(r.Pod), selector})
	}
	return set, nil
}

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

// glob is not path.Match: its * takes in the slashes of an image's name, and [ and \ stand for themselves.
func glob(pattern string) *regexp.Regexp {
	if pattern == "" {
		pattern = "*"
	}
	return regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))) + "$")
}

// AsksForOwners reports whether any rule chooses by owner.
func (s Set) AsksForOwners() bool {
	return slices.ContainsFunc(s.rules, func(r rule) bool { return r.Owner != "" })
}

// Choose returns the rule for a container, with its Runtime set. owners holds
// the kinds of the pod's owners, and of theirs.
func (s Set) Choose(pod *corev1.Pod, container *corev1.Container, owners []string) scenario.PodRule {
	spellings := spellingsOf(container.Image)
	var chosen scenario.PodRule
	for _, r := range slices.Backward(s.rules) {
		if slices.ContainsFunc(spellings, r.image.MatchString) &&
			r.container.MatchString(container.Name) && r.pod.MatchString(pod.Name) && r.labels.Matches(labels.Set(pod.Labels)) &&
			(r.Owner == "" || slices.ContainsFunc(owners, func(kind string) bool { return strings.EqualFold(kind, r.Owner) })) {
			chosen = r.PodRule
			break
		}
	}
	if chosen.Runtime == "" {
		chosen.Runtime = Stub
		if spellings[len(spellings)-1] == "mysql" {
			chosen.Runtime = MySQL
		}
	}
	return chosen
}

// MatchesImage reports whether a glob, as in a rule's `image`, chooses an image.
func MatchesImage(pattern, image string) bool {
	return slices.ContainsFunc(spellingsOf(image), glob(pattern).MatchString)
}

// NamesOneImage reports whether a rule's `image` has a tag or a digest, and no wildcard.
func NamesOneImage(pattern string) bool {
	return !strings.ContainsAny(pattern, "*?$") && strings.LastIndex(pattern, ":") > strings.LastIndex(pattern, "/")
}

// spellingsOf ends with the image's name without a tag, which stands for any.
func spellingsOf(image string) []string {
	short := shortImage(image)
	return []string{image, short, short[:strings.LastIndex(short, ":")]}
}

// shortImage gives every spelling of an image one form, name:tag, without Docker Hub's prefixes.
func shortImage(image string) string {
	image, _, _ = strings.Cut(image, "@")
	for _, prefix := range []string{"index.docker.io/", "docker.io/", "library/"} {
		image = strings.TrimPrefix(image, prefix)
	}
	if strings.LastIndex(image, ":") <= strings.LastIndex(image, "/") {
		image += ":latest"
	}
	return image
}
