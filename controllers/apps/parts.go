package apps

import (
	"k8s.io/apimachinery/pkg/api/equality"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// parts is a set of the parts of a release, which operations apply separately.
type parts uint8

const (
	configPart parts = 1 << iota
	podsPart
	replicasPart
	rulesPart

	allParts = configPart | podsPart | replicasPart | rulesPart
)

// applied gives the parts that each step brings up to date.
var applied = map[v1.Step]parts{
	v1.StepStart:       allParts,
	v1.StepUpgrade:     allParts,
	v1.StepScale:       replicasPart,
	v1.StepApplyRules:  rulesPart,
	v1.StepApplyConfig: configPart,
}

// overlay returns base with these parts taken from spec.
func (p parts) overlay(base, spec v1.Release) v1.Release {
	if p&configPart != 0 {
		base.Config = spec.Config
	}
	if p&podsPart != 0 {
		base.Image, base.Workload = spec.Image, spec.Workload
	}
	if p&replicasPart != 0 {
		base.Replicas = spec.Replicas
	}
	if p&rulesPart != 0 {
		base.Port, base.Routes = spec.Port, spec.Routes
	}
	return base
}

// behind reports whether the app has yet to become ready with these parts of its present spec.
func (p parts) behind(app *v1.App) bool {
	good := app.Status.LastGood
	return good == nil || !equality.Semantic.DeepEqual(*good, p.overlay(*good, app.Spec.Release))
}
