package cause

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
)

// These are as Go, curl, Python, Java and Node put it. What they match counts only if the node or the network bears it out.
var (
	failedDial   = regexp.MustCompile(`(?i)refused|unreachable|no route to|connect to`)
	hostAndPort  = regexp.MustCompile(`([A-Za-z0-9][\w.-]*)(?::|', port=|', | port )(\d{1,5})\b`)
	failedLookUp = regexp.MustCompile(`lookup ([\w.-]+)(?: on \S+)?: (?:no such host|server misbehaving)|(?:Could not resolve host:|Failed to resolve|UnknownHostException:|ENOTFOUND) '?([\w.-]+)`)
)

// dial is a connection that a program says it could not make.
type dial struct {
	party history.Party
	to    netip.AddrPort
}

func (s *scene) failedDials() (dials []dial) {
	hosts, _ := s.Node.Hosts()
	for _, complaint := range s.complaints {
		if !failedDial.MatchString(complaint.text) {
			continue
		}
		for _, found := range hostAndPort.FindAllStringSubmatch(complaint.text, -1) {
			port, err := strconv.ParseUint(found[2], 10, 16)
			if err != nil {
				continue
			}
			addresses := hosts[strings.TrimSuffix(found[1], ".")]
			if literal, err := netip.ParseAddr(found[1]); err == nil {
				addresses = []netip.Addr{literal}
			}
			for _, address := range addresses {
				if d := (dial{complaint.party, netip.AddrPortFrom(address, uint16(port))}); !slices.Contains(dials, d) {
					dials = append(dials, d)
				}
			}
		}
	}
	return dials
}

func unservedPorts(s *scene) (notes []string) {
	for _, d := range s.failedDials() {
		if pod, port, found := s.Node.StubBehind(d.to); found {
			notes = append(notes, fmt.Sprintf("a connection to port %d of %s was refused, as it is a stub: in a `pods` rule, give it `http` answers on that port, or a `runtime`", port, pod))
		}
	}
	slices.Sort(notes)
	return notes
}

func unreachableAddresses(s *scene) (notes []string) {
	if s.IsOutside == nil {
		return nil
	}
	for _, d := range s.failedDials() {
		if s.IsOutside(d.to) {
			notes = append(notes, fmt.Sprintf("a connection to %s was refused, as it would leave the run's network: serve that in the run, or add it to `egress`", d.to))
		}
	}
	return notes
}

func unresolvedNames(s *scene) (notes []string) {
	hosts, _ := s.Node.Hosts()
	realNetwork := s.IsOutside != nil
	explain := func(party history.Party, name string) {
		name = strings.ToLower(strings.TrimSuffix(name, "."))
		switch exists := len(hosts[name]) > 0; {
		case exists && !realNetwork && party.IsController() && !s.hasPod(party):
			notes = append(notes, fmt.Sprintf("%s cannot resolve %s, as it runs outside the cluster: set `inCluster: true`, or `network: namespaces`", party.Reference(), name))
		case exists:
		case s.isClusterName(name):
			notes = append(notes, fmt.Sprintf("the name %s does not resolve: no Service has it, nor a ready pod behind a headless one", name))
		case slices.Contains(s.Unresolved, name):
			notes = append(notes, fmt.Sprintf("the name %s does not resolve, as it lies outside the run's network: serve that in the run, or add %s:PORT to `egress`", name, name))
		}
	}
	for _, complaint := range s.complaints {
		for _, found := range failedLookUp.FindAllStringSubmatch(complaint.text, -1) {
			explain(complaint.party, cmp.Or(found[1], found[2]))
		}
	}
	for _, name := range s.Unresolved {
		explain("", name)
	}
	return notes
}

// isClusterName is true of what a pod's search path would complete, too.
func (s *scene) isClusterName(name string) bool {
	labels := strings.Split(name, ".")
	return len(labels) == 1 || len(labels) == 2 && s.has("Service", labels[1]) ||
		slices.Contains(labels, s.Namespace) || strings.HasSuffix(name, ".svc") || strings.HasSuffix(name, ".cluster.local")
}

func (s *scene) hasPod(replica history.Party) bool {
	return slices.ContainsFunc(s.pods, func(pod *corev1.Pod) bool { return pod.Annotations[node.StandInAnnotation] == replica.String() })
}
