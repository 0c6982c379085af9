package scenario

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Apply is `apply`.
type Apply struct {
	Binding
	Objects  Manifests
	Rejected *regexp.Regexp
	Within   time.Duration
}

func (a *Apply) keys(verb string) []key {
	return append([]key{
		manifests.key(verb, &a.Objects, "Applies objects, server-side, in the run's namespace. A path names a file, a directory or a kustomize directory."),
		rejection.key("rejected", &a.Rejected, rejectedDoc),
		withinKey(&a.Within),
	}, a.Binding.keys()...)
}

func (a *Apply) String() string {
	const shown = 3
	var names []string
	for _, object := range a.Objects[:min(len(a.Objects), shown)] {
		names = append(names, strings.ToLower(object.GetKind())+"/"+object.GetName())
	}
	text := "apply " + strings.Join(names, ", ")
	if len(a.Objects) > shown {
		text += fmt.Sprintf(" and %d more", len(a.Objects)-shown)
	}
	return text
}

// Traits implements Action.
func (a *Apply) Traits() Traits {
	return Traits{Effect: Writes, Timing: Immediate, Kinds: a.Objects.Kinds()}
}
