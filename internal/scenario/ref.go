package scenario

import (
	"fmt"
	"regexp"
	"strings"
)

// The kinds of reference that name no Kubernetes object.
const (
	KindController = "controller"
	KindTraffic    = "traffic"
	KindAPIServer  = "apiserver"
)

// Ref is a reference, with the options that narrow and bind it.
type Ref struct {
	// Kind is as written: "pod", "sts", "widgets.example.com", or one of
	// "controller", "traffic" and "apiserver".
	Kind string
	// Name is empty for a bare kind.
	Name string
	// Replica is a controller's "0" or "leader"; empty for every replica.
	Replica string
	// Labels is a label selector.
	Labels string
	// Namespace is empty for the run's own.
	Namespace string
}

var (
	kindSyntax    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9.-]*$`)
	replicaSyntax = regexp.MustCompile(`^(0|[1-9][0-9]{0,3}|leader)$`)
)

// ParseRef reads "kind", "kind/name" or "controller/name/replica".
func ParseRef(text string) (Ref, error) {
	parts := strings.Split(strings.TrimSpace(text), "/")
	ref := Ref{Kind: parts[0]}
	if len(parts) > 1 {
		ref.Name = parts[1]
	}
	switch {
	case !kindSyntax.MatchString(ref.Kind), len(parts) > 1 && ref.Name == "", strings.ContainsAny(ref.Name, " \t\n"):
		return Ref{}, fmt.Errorf("%q is not a reference; write KIND/NAME, such as pod/db-0, or a bare KIND", text)
	case (ref.Kind == KindTraffic || ref.Kind == KindAPIServer) && ref.Name != "":
		return Ref{}, fmt.Errorf("%q is not a reference; %s takes no name", text, ref.Kind)
	case strings.ContainsAny(ref.Name, "*?"):
		return Ref{}, fmt.Errorf("%q is not a reference: a name has no wildcards; choose several with a bare kind and labels", text)
	case len(parts) <= 2:
		return ref, nil
	case ref.Kind != KindController:
		return Ref{}, fmt.Errorf("%q is not a reference; write KIND/NAME, with any group after the kind (widgets.example.com/a) and `namespace` beside it", text)
	case len(parts) > 3 || !replicaSyntax.MatchString(parts[2]):
		return Ref{}, fmt.Errorf("%q is not a reference; a replica is controller/NAME/0 or controller/NAME/leader", text)
	}
	ref.Replica = parts[2]
	return ref, nil
}

// IsObject reports whether the reference is to Kubernetes objects.
func (r Ref) IsObject() bool {
	return r.Kind != KindController && r.Kind != KindTraffic && r.Kind != KindAPIServer
}

// String gives the reference as it is written, then what narrows it: "pod (app=web)".
func (r Ref) String() string {
	text := r.Kind
	if r.Name != "" {
		text += "/" + r.Name
	}
	if r.Replica != "" {
		text += "/" + r.Replica
	}
	if r.Labels != "" {
		text += " (" + r.Labels + ")"
	}
	if r.Namespace != "" {
		text += " in " + r.Namespace
	}
	return text
}
