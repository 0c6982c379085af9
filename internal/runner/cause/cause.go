// Package cause names what stood in a run's way when it failed: the things that the
// harness knows of, and that the failed check does not show.
package cause

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/certmanager"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
)

// mostOfAKind keeps twenty pods with one trouble from hiding another trouble.
const mostOfAKind = 3

// Failure is a run at the moment at which it failed.
type Failure struct {
	// Text is what the failure says already, line by line.
	Text      []string
	At        time.Time
	Namespace string
	// Entries and Logs end at that moment.
	Entries []history.Entry
	Logs    *logbook.Book
	Kinds   check.Kinds
	Node    Node
	// Stuck has a sentence for each container that its runtime could not start.
	Stuck []string
	// IsOutside reports whether the run's network has no way to an address. It is nil on the loopback network.
	IsOutside func(netip.AddrPort) bool
	// Unresolved are the names beyond the cluster's domain that its DNS has denied.
	Unresolved []string
}

// Node is what the simulated node knows, and the history does not.
type Node interface {
	Hosts() (map[string][]netip.Addr, <-chan struct{})
	// Unanswered has a sentence for each request that a stub which is still there had no answer to.
	Unanswered() []string
	// StubBehind names the pod that an address leads to and its port, if that is a stub with no answers there.
	StubBehind(netip.AddrPort) (pod history.Party, port int32, found bool)
	Denials() []string
}

// finders each look for one kind of cause, and leave out what no longer holds. A note says what to set.
var finders = []func(*scene) []string{
	refusedWrites,
	uncalledWebhooks,
	undefinedKinds,
	func(s *scene) []string { return s.Node.Unanswered() },
	unservedPorts,
	unresolvedNames,
	unreachableAddresses,
	func(s *scene) []string { return s.Node.Denials() },
	func(s *scene) []string { return certmanager.Unready(s.Entries) },
	podsNotCreated,
	podsNotScheduled,
	containersNotStarted,
	containersThatKeepExiting,
}

// Find returns a sentence for each cause.
func Find(failure Failure) (notes []string) {
	s := newScene(failure)
	for _, find := range finders {
		var found []string
		for _, note := range find(s) {
			if !slices.Contains(found, note) {
				found = append(found, note)
			}
		}
		if more := len(found) - mostOfAKind; more > 0 {
			found = found[:mostOfAKind]
			found[mostOfAKind-1] += fmt.Sprintf(" (and %d more of the kind)", more)
		}
		notes = append(notes, found...)
	}
	return notes
}
