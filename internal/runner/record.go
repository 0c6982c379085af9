package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
)

// concerns says whether a change belongs in the run's history.
func (r *Run) concerns(change *history.Change) bool {
	switch {
	case change.Namespace == r.namespace:
		return true
	case isMachinery(change):
		return false
	case r.isolated:
		return true
	case change.Namespace != "":
		return false
	case change.Kind == "Namespace" && strings.HasPrefix(change.Name, history.RunNamespacePrefix):
		return change.Name == r.namespace
	}
	owner := change.Labels[history.RunLabel]
	return owner == "" || owner == r.namespace
}

// isMachinery is true of what the control plane keeps for its own working: some
// hundreds of objects that no scenario is about, and of which some never rest.
func isMachinery(change *history.Change) bool {
	switch change.Group {
	case "flowcontrol.apiserver.k8s.io":
		return true
	case "networking.k8s.io":
		return change.Kind == "IPAddress" || change.Kind == "ServiceCIDR"
	case "apiregistration.k8s.io":
		return change.Labels["kube-aggregator.kubernetes.io/automanaged"] != ""
	case "rbac.authorization.k8s.io":
		return change.Labels["kubernetes.io/bootstrapping"] != ""
	case "coordination.k8s.io":
		return change.Namespace == "kube-node-lease" || change.Labels["apiserver.kubernetes.io/identity"] != ""
	case "":
		return change.Kind == "RangeAllocation"
	}
	return false
}

// Record is the history and the logs so far, as a Result has them. Unlike SoFar, it may be called while a step runs.
func (r *Run) Record() ([]history.Entry, *logbook.Book) { return r.abridged(), r.logs }

// Logs holds what the run's programs have printed so far.
func (r *Run) Logs() *logbook.Book { return r.logs }

// abridged is the history without the content of what is no part of the run's story:
// objects outside its namespace, such as CRDs, that were there before it and never changed.
func (r *Run) abridged() []history.Entry {
	entries := slices.Clone(r.history.Entries())
	untouched := map[history.Key]int{}
	for i, entry := range entries {
		switch change := entry.Change; {
		case change == nil || change.Namespace == r.namespace:
		// A Secret's values are needed to redact them.
		case change.Type == history.Existing && change.Kind != "Secret":
			untouched[change.Key] = i
		default:
			delete(untouched, change.Key)
		}
	}
	for key, i := range untouched {
		named := *entries[i].Change
		named.Object = fmt.Appendf(nil, `{"kind":%q,"metadata":{"name":%q}}`, key.Kind, key.Name)
		entries[i].Change = &named
	}
	return entries
}
