package runner_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func TestEachNetworkFaultPassesACorrectControllerAndFailsADefect(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"curl", "getent", "timeout"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	for name, reason := range map[string]string{
		"dns-fail":           "never expect configmap/web: held",
		"dns-stale":          "never expect configmap/primary: held",
		"packet-loss":        "never expect configmap/web: held",
		"reset":              "objects('secret').size() < 2",
		"policy":             "note: packets from pod/client to pod/web, TCP port 8080, were dropped: no ingress rule of networkpolicy/deny or networkpolicy/web",
		"policy-controllers": "note: packets from controller/labelled/0 to pod/web, TCP port 8080, were dropped",
		"one-way":            "objects('secret').size() == 1",
	} {
		for defect, want := range map[string]verdict.Verdict{"false": verdict.Pass, "true": verdict.Fail} {
			t.Run(name+"/defect="+defect, func(t *testing.T) {
				t.Parallel()
				scenarios, err := scenario.Load([]string{"testdata/network/" + name + ".yaml"}, scenario.Options{Set: map[string]string{"defect": defect}})
				if err != nil {
					t.Fatal(err)
				}
				if _, _, needs := scenarios[0].NeedsNamespaces(); needs {
					networktest.NeedNamespaces(t)
				}
				result := run(t, scenarios[0], 1)
				text := report.RunText(result.Run, "")
				if result.Verdict != want || want == verdict.Fail && !strings.Contains(text, reason) || want == verdict.Pass && len(result.Warnings) > 0 {
					t.Errorf("want %s (%s), got\n%s", want, reason, text)
				}
			})
		}
	}
}

func TestAFaultOfTheRealNetworkAsksForItEvenUnderChaos(t *testing.T) {
	t.Parallel()
	const text = "steps:\n- chaos:\n  - {reset: pod/a}\n  - {dns-stale: pod/a}\n"
	scenarios, err := scenario.Parse([]byte(text), source.Position{File: "s.yaml"}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if at, what, needs := scenarios[0].NeedsNamespaces(); !needs || at.Line != 4 || what != "`dns-stale`" {
		t.Errorf("got %s, %s, %t", at, what, needs)
	}
	_, err = scenario.Parse([]byte(text+"network: loopback"), source.Position{File: "s.yaml"}, scenario.Options{})
	if err == nil || !strings.Contains(err.Error(), "does not go with `dns-stale`") {
		t.Errorf("with network: loopback, got %v", err)
	}
}

func TestAWriteThatIsResetIsRecordedAsUnknown(t *testing.T) {
	t.Parallel()
	result := run(t, load(t, "testdata/network/reset-traffic.yaml")[0], 1)
	unknown := slices.ContainsFunc(result.History, func(entry history.Entry) bool {
		return entry.Operation != nil && entry.Operation.Outcome == history.Unknown
	})
	if result.Verdict != verdict.Pass || !unknown {
		t.Errorf("want a pass with unknown writes, got\n%s", report.RunText(result.Run, ""))
	}
}
