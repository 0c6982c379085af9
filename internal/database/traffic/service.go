package traffic

import (
	"encoding/json"
	"net/netip"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/history"
)

// backend is a ready pod behind the Service.
type backend struct {
	party   history.Party
	address netip.AddrPort
}

// service follows a Service's Endpoints through the history, as kube-proxy or the
// cluster's DNS would. So it may be headless. It is safe for concurrent use.
type service struct {
	database  database.Database
	history   *history.Log
	endpoints history.Key

	mu sync.Mutex
	// next is the first entry that current does not reflect.
	next    int
	current []backend
}

// backends returns where the Service leads now. The caller must not modify the result.
func (s *service) backends() []backend {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := s.history.Entries()
	for _, entry := range slices.Backward(entries[s.next:]) {
		if entry.Change != nil && entry.Change.Key == s.endpoints {
			s.current = s.backendsIn(entry.Change)
			break
		}
	}
	s.next = len(entries)
	return s.current
}

// leadsOnlyTo reports whether a new connection would be sure to go to b.
func (s *service) leadsOnlyTo(b backend) bool { return slices.Equal(s.backends(), []backend{b}) }

// successorOf returns the party that the Service has left b for, if it has.
func (s *service) successorOf(b backend) history.Party {
	if now := s.backends(); len(now) == 1 && now[0].party != b.party {
		return now[0].party
	}
	return ""
}

func (s *service) backendsIn(change *history.Change) []backend {
	var endpoints struct {
		Subsets []struct {
			Addresses []corev1.EndpointAddress
			Ports     []corev1.EndpointPort
		}
	}
	if change.Type == history.Deleted || json.Unmarshal(change.Object, &endpoints) != nil {
		return nil
	}
	var backends []backend
	for _, subset := range endpoints.Subsets {
		for _, address := range subset.Addresses {
			if ip, err := netip.ParseAddr(address.IP); err == nil && address.TargetRef != nil {
				backends = append(backends, backend{history.PodParty(address.TargetRef.Name), netip.AddrPortFrom(ip, s.portAmong(subset.Ports))})
			}
		}
	}
	return backends
}

// portAmong chooses the port that is the database's by number or by name, or else the first.
func (s *service) portAmong(ports []corev1.EndpointPort) uint16 {
	if len(ports) == 0 {
		return s.database.Port()
	}
	named := slices.IndexFunc(ports, func(p corev1.EndpointPort) bool {
		return p.Name == s.database.Name() || p.Port == int32(s.database.Port())
	})
	return uint16(ports[max(named, 0)].Port)
}
