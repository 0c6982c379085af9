package explore

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// planting is a step of a plan's that is a fault, and what has become of it in a run.
type planting struct {
	step scenario.Step
	// scripted is set if a later step of the plan's heals it.
	scripted bool
	// open counts the faults that it has begun and that have not ended.
	open  int
	fired bool
}

// observe takes in an event of one of its faults, and reports whether that is the first to show that it has taken effect.
func (p *planting) observe(event *history.Fault) (fires bool) {
	switch event.Phase {
	case history.Began:
		p.open++
	case history.Ended:
		p.open--
	}
	keeps := p.step.Traits().Keeps
	fires = !p.fired && keeps != scenario.KeptImpaired && (event.Phase == history.Fired || keeps != scenario.KeptArmed)
	p.fired = p.fired || fires
	return fires
}

// isSilent is true of a fault of which the history does not say when it is first felt, so that the run has to be asked.
func (p *planting) isSilent() bool { return p.step.Traits().Keeps == scenario.KeptImpaired }

// breaks reports whether the client must open a watch again once the fault has fired.
func (p *planting) breaks(resource schema.GroupResource) bool {
	inject, isInject := p.step.Action.Preview().(*scenario.Inject)
	return isInject && resource.Resource != "" && (inject.Fault == apiproxy.Outage ||
		inject.Fault == apiproxy.Skip && apiproxy.Matches(scenario.When{Resource: inject.When.Resource}, &history.Request{Group: resource.Group, Resource: resource.Resource}))
}
