package scenario

import (
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Link is `partition`, or `slow` if By is set.
type Link struct {
	Target
	Injection
	// From is empty for everything.
	From             []Ref
	OneWay, SpareAPI bool
	By, For          time.Duration
}

// peer is a reference, or a map that narrows one.
var peer = form[Ref]{
	noun: "reference", unexpanded: partyRef.unexpanded,
	schema: &schema{AnyOf: []*schema{partyRef.schema, objectSchema(new(Ref).peerKeys())}},
	read: func(r *reader, n *yamlfile.Node) Ref {
		if n.Kind != yamlfile.Map {
			return partyRef.read(r, n)
		}
		var ref Ref
		if r.fill(n, "an item of from", ref.peerKeys()) {
			r.checkNarrowing(n, ref, "labels", "namespace")
		}
		return ref
	},
}

func (ref *Ref) peerKeys() []key {
	return append([]key{partyRef.key("ref", ref, "The other end.").needed()}, ref.narrowing()...)
}

func fromKey(field *[]Ref) key {
	return atLeastOne(listOf("list of references", peer)).key("from", field,
		"The other ends of the links. The default is everything. To choose by labels, write an item as `{ref: pod, labels: SELECTOR}`.")
}

func spareAPIKey(field *bool) key {
	return boolean.key("spareAPI", field, "Leaves its link to the API server alone. Unlike `from: pod`, this also covers the pods that are yet to be made.")
}

func (a *Link) validate(r *reader, n *yamlfile.Node) {
	a.Target.validate(r, n)
	r.excludeSparing(n)
}

func (r *reader) excludeSparing(n *yamlfile.Node) {
	r.exclude(n, "from", "spareAPI", "that names the other ends already")
}

func oneWayKey(field *bool) key {
	return boolean.key("oneWay", field, "Impairs only what it sends: it still hears the other ends.")
}

func fromText(from []Ref) (text string) {
	for i, ref := range from {
		if i == 0 {
			text += " from " + ref.String()
		} else {
			text += ", " + ref.String()
		}
	}
	return text
}

func (a *Link) keys(verb string) []key {
	options := []key{fromKey(&a.From), spareAPIKey(&a.SpareAPI), oneWayKey(&a.OneWay), forKey(&a.For)}
	if verb == "slow" {
		by := period.key("by", &a.By, "The delay that is added.").needed()
		return a.Target.keys(verb, partyRef, "Delays what passes over its links.", append([]key{by}, options...)...)
	}
	return a.Target.keys(verb, partyRef, "Silences its links: nothing is delivered, and no connection is reset. `from: apiserver` cuts a controller off from the API.", options...)
}

func (a *Link) String() string {
	if a.By > 0 {
		return "slow " + a.Ref.String() + fromText(a.From) + " by " + a.By.String()
	}
	return "partition " + a.Ref.String() + fromText(a.From)
}

// Traits implements Action.
func (a *Link) Traits() Traits {
	return Traits{Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptImpaired, EndedBy: "heal"}
}
