package scenario

import "time"

// DNSFault is `dns-fail`, or `dns-stale` if Stale is set.
type DNSFault struct {
	Target
	Injection
	Stale bool
	For   time.Duration
}

func (a *DNSFault) keys(verb string) []key {
	doc := "Has the cluster's DNS answer a pod or a controller with SERVFAIL."
	if a.Stale {
		doc = "Has the cluster's DNS answer a pod or a controller as it would have when the fault began. A name that is newer does not exist."
	}
	return a.Target.keys(verb, processRef, doc+" The run gets the real network.", forKey(&a.For))
}

func (a *DNSFault) String() string {
	if a.Stale {
		return "dns-stale " + a.Ref.String()
	}
	return "dns-fail " + a.Ref.String()
}

// Traits implements Action.
func (a *DNSFault) Traits() Traits {
	return Traits{Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptImpaired, EndedBy: "heal", NeedsNamespaces: true}
}
