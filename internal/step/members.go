package step

import (
	"net/netip"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// servers implements [traffic.Servers] for one step.
type servers struct {
	databases *Databases
	action    *scenario.Traffic
	// db is nil if the client is a command.
	db database.Database

	// The clients work beside the steps, and so have a view of their own.
	mu   sync.Mutex
	view *view
}

func (s *servers) Locate(party history.Party, port uint16) (database.Server, error) {
	name, _ := party.Pod()
	if s.db != nil {
		return s.databases.tenant.Server(name, s.db, node.Port{Number: port, Forced: port != 0 && s.action.Port != ""})
	}
	for _, pod := range s.pods(scenario.Ref{Kind: "pod", Name: name}) {
		if address := addressOf(pod); address.IsValid() {
			return database.Server{Endpoint: database.Endpoint{Address: netip.AddrPortFrom(address, port)}}, nil
		}
	}
	return database.Server{}, node.ErrNotRunning
}

func (s *servers) Login(server database.Server) (database.Server, error) {
	return s.databases.login(server, s.action.Access)
}

func (s *servers) Members() (members []history.Party, named bool) {
	if s.db == nil {
		return nil, false
	}
	if s.action.Members != nil {
		return s.databases.parties.podParties(s.pods(*s.action.Members)), true
	}
	pods := slices.DeleteFunc(s.pods(scenario.Ref{Kind: "pod"}), func(pod *check.Object) bool {
		return s.databases.kinshipOf(pod, s.db) < node.Contained
	})
	return s.databases.parties.podParties(pods), false
}

func (s *servers) PartyAt(address netip.Addr) history.Party {
	for _, pod := range s.pods(scenario.Ref{Kind: "pod"}) {
		if addressOf(pod) == address {
			return s.databases.parties.podParty(pod)
		}
	}
	return ""
}

// pods is [Parties.pods], but for those that have finished. The step has reported any error in the reference.
func (s *servers) pods(ref scenario.Ref) (pods []*check.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _, _ = s.view.advance(nil)
	objects, _ := s.view.state.Choose(ref)
	for _, object := range objects {
		if object.Kind == "Pod" {
			pods = append(pods, object)
		} else if selector, err := check.PodSelector(object); err == nil {
			selected, _ := s.view.state.Choose(scenario.Ref{Kind: "pod", Labels: selector, Namespace: ref.Namespace})
			pods = append(pods, slices.DeleteFunc(selected, func(pod *check.Object) bool { return slices.Contains(pods, pod) })...)
		}
	}
	return slices.DeleteFunc(pods, hasFinished)
}

func addressOf(object *check.Object) netip.Addr {
	var pod corev1.Pod
	_ = object.Decode(&pod) // One that cannot be decoded has no address.
	address, _ := netip.ParseAddr(pod.Status.PodIP)
	return address
}
