package scenario

import "testing"

func TestEveryVerbDeclaresItsTraits(t *testing.T) {
	for _, v := range verbs {
		traits := v.zero().Traits()
		if traits.Effect == 0 || traits.Timing == 0 {
			t.Errorf("%s must give both Effect and Timing: %+v", v.name, traits)
		}
		if traits.IsFault() != (v.group == faultVerb) {
			t.Errorf("the Effect of %s disagrees with its section of the reference page", v.name)
		}
		if _, embeds := v.zero().(fault); embeds != traits.IsFault() {
			t.Errorf("%s must embed Injection if, and only if, it is a fault", v.name)
		}
		switch {
		case !traits.IsFault():
			if traits.Keeps != 0 || traits.EndedBy != "" {
				t.Errorf("%s is no fault, and gives Keeps or EndedBy", v.name)
			}
		case traits.Keeps == 0:
			t.Errorf("the fault %s must give Keeps", v.name)
		case TraitsOf(traits.EndedBy).Effect != Recovers:
			t.Errorf("the fault %s is EndedBy %q, which ends no faults", v.name, traits.EndedBy)
		}
	}
}

func TestAVerbWithATargetDeclaresIt(t *testing.T) {
	for _, v := range verbs {
		_, embedsTarget := v.zero().(interface{ isAPIServer() bool })
		if declared := v.zero().Traits().Target != nil; declared != embedsTarget {
			t.Errorf("%s: has a Target: %t; declares one: %t", v.name, embedsTarget, declared)
		}
	}
}
