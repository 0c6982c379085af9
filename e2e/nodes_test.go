package e2e_test

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/report"
)

// TestScenarios runs the same scenarios without their mistakes.
func TestFaultsOfNodesFindSeededMistakes(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	for mistake, want := range map[string][]string{
		"drain.yaml --set guarded=other":                    {"two members are ready once a node is cordoned"},
		"drain.yaml --set maxUnavailable=0 --set within=2s": {"not drained within 2s", "The disruption budget store needs 3 healthy pods"},
		"lose.yaml --set tolerationSeconds=86400":           {"not met within 10s", "readyReplicas", "lose node/node-2"},
		"reboot.yaml --set flag=-v":                         {"not met within 10s", "containers with unready status"},
	} {
		t.Run(mistake, func(t *testing.T) {
			t.Parallel()
			cli.Run(t, strings.Fields("run scenarios/nodes/"+mistake)...).Want(t, report.ExitFailed, want...)
		})
	}
}
