package scenario

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

var egress = form[Egress]{
	noun: "`HOST:PORT`", schema: &schema{Type: []string{"string"}, Pattern: `^[A-Za-z0-9.-]+:[0-9]+$`},
	read: func(r *reader, n *yamlfile.Node) Egress {
		host, port, _ := strings.Cut(strings.ToLower(n.Text), ":")
		number, err := strconv.ParseUint(port, 10, 16)
		switch {
		case strings.Count(n.Text, ":") != 1 || strings.Contains(n.Text, "/"):
			r.want(n, "HOST:PORT, such as example.com:443, localhost:5432 or 192.0.2.1:80")
		case !isHost(host):
			r.failf(n, "%q is neither a DNS name nor the IPv4 address of one host", host)
		case err != nil || number == 0:
			r.failf(n, "want a port from 1 to 65535, got %q", port)
		default:
			return Egress{Position: n.Position, Host: host, Port: int(number)}
		}
		return Egress{}
	},
}

func isHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return !address.IsUnspecified()
	}
	// No DNS name ends in a number, so one that does is a mistyped address.
	last := host[strings.LastIndexByte(host, '.')+1:]
	return len(validation.IsDNS1123Subdomain(host)) == 0 && strings.Trim(last, "0123456789") != ""
}

func (e Egress) address() string { return e.Host + ":" + strconv.Itoa(e.Port) }

// distinctEgress keeps the first entry for each address, and none that could not be read.
func distinctEgress(all []Egress) []Egress {
	seen := set{}
	return slices.DeleteFunc(all, func(e Egress) bool {
		repeated := seen[e.address()]
		seen[e.address()] = true
		return repeated || e.Host == ""
	})
}

// NeedsNamespaces reports whether s can run only on a network of its own. If so,
// it gives the first thing that makes it so, as a place and a phrase for messages.
func (s *Scenario) NeedsNamespaces() (at source.Position, what string, needs bool) {
	if s.Network == "namespaces" {
		return s.NetworkPosition, "`network: namespaces`", true
	}
	for _, rule := range s.Pods {
		if rule.Preview().Runtime == "container" {
			return rule.Position(), "`runtime: container`", true
		}
	}
	for _, c := range s.controllersInUse() {
		if c.Spec.Preview().InContainer() {
			return c.Spec.Position(), "the container of controller " + c.Name, true
		}
	}
	if len(s.Egress) > 0 {
		return s.Egress[0].Position, "`egress`", true
	}
	return firstToNeedNamespaces(s.Steps)
}

func firstToNeedNamespaces(steps []Step) (at source.Position, what string, needs bool) {
	for _, step := range steps {
		switch action := step.Action.Preview().(type) {
		case nil: // It could not be read.
		case *Chaos:
			if at, what, needs = firstToNeedNamespaces(action.Faults); needs {
				return at, what, true
			}
		default:
			if action.Traits().NeedsNamespaces {
				return step.Position, "`" + step.Verb + "`", true
			}
		}
	}
	return source.Position{}, "", false
}

// HasFunc reports whether a controller of s runs in the test's process.
func (s *Scenario) HasFunc() bool {
	return slices.ContainsFunc(s.controllersInUse(), NamedController.isFunc)
}

func (c NamedController) isFunc() bool { return c.Spec.Preview().Func != "" }

// checkNetwork reports what ties s to the host's network, if it needs one of its
// own. A Setup is not checked, since a file that extends it may replace either side.
func (s *Scenario) checkNetwork(r *reader) {
	at, what, needs := s.NeedsNamespaces()
	if !needs || !r.closed() {
		return
	}
	if s.Network == "loopback" {
		r.report(s.NetworkPosition.Errorf("network: loopback does not go with %s, at %s, which needs a network of the run's own; write namespaces, or leave `network` out", what, at))
	}
	for _, c := range s.controllersInUse() {
		if c.isFunc() {
			r.report(c.Spec.Position().Errorf("controller %s is a func, which does not go with %s, at %s: a func shares the test's process, and so its network; use `go`", c.Name, what, at))
		}
	}
}
