package runner_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// nothingToHit has a controller that was never started, a pod on no node and one that has finished. A fault follows on its last line.
const nothingToHit = `
controllers: {idle: {command: [sleep, "600"], autostart: false}}
versions: {old: {controllers: {idle: {command: [sleep, "500"]}}}}
pods: [{image: busybox, exitCode: 0}]
steps:
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: gated}, spec: {schedulingGates: [{name: example.com/gate}], containers: [{name: main, image: nginx}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: done}, spec: {restartPolicy: Never, containers: [{name: main, image: busybox}]}}
  - {expect: pod/done, match: {status: {phase: Succeeded}}}
  - mark: m
  - {%s}`

var neededKey = regexp.MustCompile(`needs "(\w+)"`)

func parseFault(fault string) ([]*scenario.Scenario, error) {
	return scenario.Parse(fmt.Appendf(nil, nothingToHit, fault), source.Position{File: "s.yaml"}, scenario.Options{})
}

func runFault(t *testing.T, fault string) verdict.Run {
	t.Helper()
	scenarios, err := parseFault(fault)
	if err != nil {
		t.Fatal(err)
	}
	if _, _, needs := scenarios[0].NeedsNamespaces(); needs {
		networktest.NeedNamespaces(t)
	}
	return run(t, scenarios[0], 1).Run
}

// completed gives a fault the keys that the loader asks for. It returns "" if the loader refuses it for another reason.
func completed(fault string) string {
	_, err := parseFault(fault)
	if err == nil {
		return fault
	}
	if key := neededKey.FindStringSubmatch(err.Error()); key != nil && !strings.Contains(fault, key[1]+":") {
		for _, value := range []string{"1ms", "m", "50"} {
			if whole := completed(fault + ", " + key[1] + ": " + value); whole != "" {
				return whole
			}
		}
	}
	return ""
}

// missesOf gives, for each fault of the language, the ways to write it so that it has nothing to hit.
func missesOf() map[string][]string {
	misses := map[string][]string{}
	for verb, action := range scenario.Actions() {
		switch traits := action.Traits(); {
		case !traits.IsFault():
		case traits.Target != nil:
			for _, target := range []string{"controller/idle", "pod/gated", "pod/done", "pod/missing", "pod, labels: app=none", "node/missing", "node/node-9"} {
				misses[verb] = append(misses[verb], verb+": "+target)
			}
		case verb == "upgrade":
			misses[verb] = []string{"upgrade: current", "upgrade: old, when: {verb: create}"}
		default:
			for _, name := range scenario.APIFaultNames() {
				misses[verb+" "+name] = []string{verb + ": " + name + ", controller: pod/gated"}
			}
		}
	}
	return misses
}

func TestAFaultThatHitNothingIsNeverAPass(t *testing.T) {
	t.Parallel()
	for name, misses := range missesOf() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			judged := 0
			for _, fault := range misses {
				if fault = completed(fault); fault == "" {
					continue
				}
				// Each run of such a fault starts a control plane.
				brief := scenario.TraitsOf(name).NeedsOwnPlane && os.Getenv("SEATRIAL_LONG") == ""
				result := runFault(t, fault)
				if result.Verdict != verdict.Error || result.Failure.Line != strings.Count(nothingToHit, "\n")+1 {
					t.Errorf("%s: want an error at its line, got\n%s", fault, report.RunText(result, ""))
					continue
				}
				if result.Failure.Invalid {
					continue
				}
				if judged++; brief {
					break
				}
				// This shows too that nothing else was wrong with the run.
				if excused := runFault(t, fault+", mayNotFire: true"); excused.Verdict != verdict.Pass || len(excused.Warnings) != 1 {
					t.Errorf("%s: with mayNotFire, want a pass with a warning, got\n%s", fault, report.RunText(excused, ""))
				}
				if healed := runFault(t, fault+", mayNotFire: true, name: f}\n  - {heal: f"); healed.Verdict != verdict.Pass {
					t.Errorf("%s: with mayNotFire and then healed, want a pass, got\n%s", fault, report.RunText(healed, ""))
				}
				if result := runFault(t, "for: 1ms, chaos: [{"+fault+"}]"); result.Verdict != verdict.Error {
					t.Errorf("%s: under chaos, want an error, got\n%s", fault, report.RunText(result, ""))
				}
				if excused := runFault(t, "for: 1ms, chaos: [{"+fault+", mayNotFire: true}]"); excused.Verdict != verdict.Pass ||
					!strings.Contains(report.RunText(excused, ""), "none of its faults took effect") {
					t.Errorf("%s: under chaos with mayNotFire, want a pass with a warning, got\n%s", fault, report.RunText(excused, ""))
				}
			}
			if judged == 0 {
				t.Errorf("none of %q is valid: give missesOf a way for this fault to miss", misses)
			}
		})
	}
}
