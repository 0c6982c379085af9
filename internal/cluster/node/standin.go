package node

import (
	"net/netip"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	// StandInAnnotation marks a pod that stands for a controller under test, and
	// holds the controller's party. Its containers are stubs whatever the rules
	// say, and each of its ports leads to the same port of 127.0.0.1.
	StandInAnnotation = "harness.seatrial.dev/stand-in"
	// StandInPortsAnnotation names the ports of a stand-in that lead to another: "9443=21034,8080=22001".
	StandInPortsAnnotation = "harness.seatrial.dev/stand-in-ports"
)

func standsIn(pod *corev1.Pod) bool { return pod.Annotations[StandInAnnotation] != "" }

// standInTarget is where the controller listens for one of its stand-in's ports.
func standInTarget(pod *corev1.Pod, port int32) netip.AddrPort {
	for pair := range strings.SplitSeq(pod.Annotations[StandInPortsAnnotation], ",") {
		if moved, ok := strings.CutPrefix(pair, strconv.Itoa(int(port))+"="); ok {
			if target, err := netip.ParseAddrPort(hostIP + ":" + moved); err == nil {
				return target
			}
		}
	}
	return at(netip.MustParseAddr(hostIP), port)
}
