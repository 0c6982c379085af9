package traffic

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
)

// backend is a ready pod behind the Service. If that is a proxy, the party may be the server behind it in turn.
type backend struct {
	party   history.Party
	address netip.AddrPort
}

// lead is what a new connection to a proxy found.
type lead struct {
	// turn is higher for a later connection.
	turn   int
	server history.Party
	err    error
}

// service follows a Service's Endpoints through the history, as kube-proxy or the
// cluster's DNS would. So it may be headless. It is safe for concurrent use.
type service struct {
	options Options
	// proxied is set once the pods have turned out to be proxies.
	proxied atomic.Bool

	mu sync.Mutex
	// next is the first entry that current does not reflect.
	next    int
	current []backend
	// leads has the latest connection to each proxy that got an answer, or else the latest failure.
	leads map[backend]lead
}

// endpoints returns the Service's pods. The caller must not modify the result.
func (s *service) endpoints() []backend {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := history.Key{Kind: "Endpoints", Namespace: s.options.Namespace, Name: s.options.Service}
	entries := s.options.History.Entries()
	for _, entry := range slices.Backward(entries[s.next:]) {
		if entry.Change != nil && entry.Change.Key == key {
			s.current = s.backendsIn(entry.Change)
			break
		}
	}
	s.next = len(entries)
	return s.current
}

// backends returns where the Service leads now, through any proxy, or why it leads
// nowhere. There is neither while a proxy has yet to be tried.
func (s *service) backends() (backends []backend, err error) {
	endpoints := s.endpoints()
	if len(endpoints) == 0 {
		return nil, errNoEndpoints
	}
	if !s.proxied.Load() {
		return endpoints, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, proxy := range endpoints {
		if l, tried := s.leads[proxy]; l.err != nil {
			err = fmt.Errorf("%s: %w", proxy.party, l.err)
		} else if tried {
			backends = append(backends, backend{l.server, proxy.address})
		}
	}
	if len(backends) > 0 {
		return backends, nil
	}
	return nil, err
}

// learn keeps a proxy's last answer when it fails: the clients find that out for themselves.
func (s *service) learn(proxy backend, l lead) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last, tried := s.leads[proxy]; !tried || last.err != nil || l.err == nil && l.turn > last.turn {
		s.leads[proxy] = l
	}
}

// forget is for when the clients start, since nobody has watched the proxies meanwhile.
func (s *service) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leads = map[backend]lead{}
}

func (s *service) leadsTo(b backend) bool {
	now, _ := s.backends()
	return slices.Contains(now, b)
}

// leadsOnlyTo reports whether a new connection would be sure to go to b. With a proxy it never is.
func (s *service) leadsOnlyTo(b backend) bool {
	return !s.proxied.Load() && slices.Equal(s.endpoints(), []backend{b})
}

// successorOf returns the party that the Service has left a server for, if it has.
func (s *service) successorOf(server history.Party) history.Party {
	now, _ := s.backends()
	if server == "" || len(now) == 0 || slices.ContainsFunc(now, func(b backend) bool { return b.party == server || b.party != now[0].party }) {
		return ""
	}
	return now[0].party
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
		port := s.portAmong(subset.Ports)
		for _, address := range subset.Addresses {
			ip, err := netip.ParseAddr(address.IP)
			if err != nil || port == 0 {
				continue
			}
			// A controller that writes Endpoints itself need not name the pods.
			if address.TargetRef != nil {
				backends = append(backends, backend{history.PodParty(address.TargetRef.Name), netip.AddrPortFrom(ip, port)})
			} else if party := s.options.Servers.PartyAt(ip); party != "" {
				backends = append(backends, backend{party, netip.AddrPortFrom(ip, port)})
			}
		}
	}
	return backends
}

// portAmong chooses the port that the step names, or the database's, or else the first. It is 0 if there is none.
func (s *service) portAmong(ports []corev1.EndpointPort) uint16 {
	wanted := s.options.Port
	i := slices.IndexFunc(ports, func(p corev1.EndpointPort) bool {
		return wanted != "" && p.Name == wanted || wanted == "" && s.options.Marks.IsPort(p.Name, p.Port)
	})
	switch {
	case wanted != "" && i < 0:
		return 0
	case len(ports) == 0:
		return s.options.Marks.Port
	}
	return uint16(ports[max(i, 0)].Port)
}
