package runner

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/network/namespaces"
	"github.com/seatrial/seatrial/internal/runner/cause"
	"github.com/seatrial/seatrial/internal/scenario"
)

// notes names what else the harness knows to have been wrong when the run was decided.
func (r *Run) notes(outcome verdict.Verdict, text []string) []string {
	decided := r.decided.Load()
	if decided == nil || r.tenant == nil {
		return nil
	}
	decided.finding.Do(func() { decided.causes = cause.Find(r.describeFailure(decided, text)) })
	notes := slices.Clone(decided.causes)
	if outcome != verdict.Fail {
		return notes
	}
	for _, silent := range r.silentControllers() {
		notes = append(notes, neverAsked(silent))
	}
	if unfired := r.faults.Unfired(); unfired != nil {
		notes = append(notes, fmt.Sprintf("line %d: %s", unfired.Position.Line, unfired.Message))
	}
	return notes
}

func (r *Run) describeFailure(decided *snapshot, text []string) cause.Failure {
	entries := r.history.Entries()
	failure := cause.Failure{
		Text: text, At: decided.at, Namespace: r.namespace, Entries: entries[:min(decided.seq+1, len(entries))], Logs: r.logs.Before(decided.at),
		Kinds: r.cluster.kinds, Node: r.tenant, Stuck: decided.stuck,
	}
	if r.network == Namespaces {
		failure.IsOutside = r.isOutside
	}
	for name := range r.unresolved.Range {
		failure.Unresolved = append(failure.Unresolved, name.(string))
	}
	slices.Sort(failure.Unresolved)
	return failure
}

// isOutside reports whether the real network has no way to an address.
func (r *Run) isOutside(to netip.AddrPort) bool {
	return !namespaces.Contains(to.Addr()) && !slices.ContainsFunc(r.scenario.Egress, func(allowed scenario.Egress) bool {
		return allowed.Host == to.Addr().String() && allowed.Port == int(to.Port())
	})
}
