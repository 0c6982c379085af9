package history

import (
	"strconv"
	"strings"
)

// Party is who acts or is hit: a pod, a node, a replica of a controller, or one of
// the constants. Its text is what reports show and what histories store.
type Party string

// The parties of which a run has one.
const (
	APIServer Party = "apiserver"
	// Clients are those of the `traffic` steps.
	Clients Party = "traffic"
	// Commands are `run` steps, and the Go test if there is one.
	Commands Party = "run"
)

const podPrefix, nodePrefix, controllerPrefix = "pod/", "node/", "controller/"

// NodeParty is one of the simulated machines.
func NodeParty(name string) Party { return Party(nodePrefix + name) }

// PodParty takes "NAME", or "NAMESPACE/NAME" for a pod outside the run's namespace.
func PodParty(name string) Party { return Party(podPrefix + name) }

// ControllerParty is one replica of a controller.
func ControllerParty(name string, replica int) Party {
	return Party(controllerPrefix + name + "/" + strconv.Itoa(replica))
}

// Pod returns the name that PodParty was given.
func (p Party) Pod() (name string, ok bool) { return strings.CutPrefix(string(p), podPrefix) }

// Controller returns the name of the controller that the party is a replica of.
func (p Party) Controller() (name string, ok bool) {
	rest, ok := strings.CutPrefix(string(p), controllerPrefix)
	name, _, _ = strings.Cut(rest, "/")
	return name, ok
}

// IsController reports whether the party is a replica of a controller.
func (p Party) IsController() bool {
	_, ok := p.Controller()
	return ok
}

// LogSource is where in the logbook the output of a pod's container is.
func (p Party) LogSource(container string) string { return string(p) + "/" + container }

// Wrote reports whether a source in the logbook is the party's, or that of one of its containers.
func (p Party) Wrote(source string) bool {
	return source == string(p) || strings.HasPrefix(source, string(p)+"/")
}

// Reference is how a scenario names the party, or else all replicas of its controller.
func (p Party) Reference() string {
	if name, ok := p.Controller(); ok {
		return controllerPrefix + name
	}
	return string(p)
}

func (p Party) String() string { return string(p) }

// JoinParties lists parties for people.
func JoinParties(parties []Party, separator string) string {
	names := make([]string, len(parties))
	for i, party := range parties {
		names[i] = string(party)
	}
	return strings.Join(names, separator)
}
