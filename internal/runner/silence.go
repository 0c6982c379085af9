package runner

import (
	"slices"

	"github.com/seatrial/seatrial/internal/scenario"
)

// silentControllers returns those that were started, and never asked the API server for any object.
// One that serves webhooks need not.
func (r *Run) silentControllers() []scenario.NamedController {
	started, asked := map[string]bool{}, map[string]bool{}
	for _, entry := range r.history.Entries() {
		switch {
		case entry.Process != nil:
			if name, isController := entry.Process.Party.Controller(); isController {
				started[name] = true
			}
		case entry.Request != nil:
			if name, isController := entry.Request.Party.Controller(); isController {
				asked[name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.scenario.Controllers), func(c scenario.NamedController) bool {
		return !started[c.Name] || asked[c.Name] || c.Spec.Preview().Webhook != nil
	})
}

func neverAsked(c scenario.NamedController) string {
	return "controller/" + c.Name + " never made a request to the API server, so the run shows nothing about it; it must use the kubeconfig in $KUBECONFIG"
}
