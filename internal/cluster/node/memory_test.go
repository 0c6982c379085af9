package node_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/scenario"
)

var oomKilled = And(HaveField("Reason", "OOMKilled"), HaveField("ExitCode", int32(137)))

func TestAProgramOverItsMemoryLimitIsKilledUnlessItStandsInForAnother(t *testing.T) {
	// It is a child that holds the memory, 16 MB.
	const hungry = "(held=`head -c 16000000 /dev/zero | tr '\\0' x`; echo full; sleep 600; :) & wait"
	r := newRig(t, onHost, scenario.PodRule{Image: "other", Runtime: "process", Command: []string{"sh", "-c", hungry}})
	spec := func(image, limit string) string {
		return fmt.Sprintf("containers: [{name: main, image: %s, command: [sh, -c, %q], resources: {limits: {memory: %s}}}]", image, hungry, limit)
	}
	r.applyPod("within", spec("host", "200Mi"))
	r.applyPod("command", spec("other", "8Mi"))
	r.awaitLine("pod/within/main", "full")
	r.awaitLine("pod/command/main", "full")

	r.applyPod("once", spec("host", "8Mi")+"\nrestartPolicy: Never")
	r.applyPod("again", spec("host", "8Mi"))
	r.Expect(await(r, "once", inPhase(corev1.PodFailed)).Status.ContainerStatuses[0].State.Terminated).To(oomKilled)
	r.Expect(lastExit(await(r, "again", restarted(1)))).To(oomKilled)
	r.deletePod("again")
	r.Expect(r.processes()).NotTo(ContainElement(BeElementOf("pod/within/main ended", "pod/command/main ended")))
}

func TestAStubEndsAsOOMKilledIfItsRuleSaysSo(t *testing.T) {
	r := newRig(t, scenario.PodRule{OOMKilled: true})
	r.applyPod("a", one)
	r.Expect(lastExit(await(r, "a", waitingFor("CrashLoopBackOff")))).To(oomKilled)
}
