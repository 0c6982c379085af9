package scenario

import "time"

// Disk is `disk-full`, `disk-slow` or `disk-error`.
type Disk struct {
	Target
	Injection
	Verb    string
	By, For time.Duration
}

// The verbs of a Disk.
const (
	DiskFull  = "disk-full"
	DiskSlow  = "disk-slow"
	DiskError = "disk-error"
)

func (a *Disk) keys(verb string) []key {
	switch verb {
	case DiskFull:
		return a.Target.keys(verb, objectRef, "Leaves a pod's volumes no room: a file cannot grow (ENOSPC), and `df` shows nothing free.", forKey(&a.For))
	case DiskSlow:
		by := period.key("by", &a.By, "The delay that is added to each.").needed()
		return a.Target.keys(verb, objectRef, "Delays the reads, writes and syncs of a pod's volumes.", by, forKey(&a.For))
	}
	return a.Target.keys(verb, objectRef, "Fails the reads, writes and syncs of a pod's volumes with EIO. The data stays as it was.", forKey(&a.For))
}

func (a *Disk) String() string {
	if a.By > 0 {
		return a.Verb + " " + a.Ref.String() + " by " + a.By.String()
	}
	return a.Verb + " " + a.Ref.String()
}

// Traits implements Action.
func (a *Disk) Traits() Traits {
	return Traits{Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptImpaired, EndedBy: "heal", NeedsDisks: true}
}
