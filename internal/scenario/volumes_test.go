package scenario_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func TestOnlyADiskFaultOrSizesAskForDisks(t *testing.T) {
	for text, want := range map[string]bool{
		"steps: [{kill: pod/a}, {wipe: pod/a}]":                    false,
		"steps: [{kill: pod/a}]\nvolumes: {snapshots: true}":       false,
		"steps: [{kill: pod/a}]\nvolumes: {sized: true}":           true,
		"steps: [{power-cut: pod/a, down: 1s}]":                    true,
		"steps: [{disk-slow: pod/a, by: 1s}]":                      true,
		"steps: [{chaos: [{kill: pod/a}, {disk-full: pod/a}]}]":    true,
		"steps: [{chaos: [{disk-error: pod, pick: 1}], for: 10s}]": true,
	} {
		parsed, err := scenario.Parse([]byte(header+text), source.Position{File: "s.yaml"}, scenario.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := parsed[0].NeedsDisks(); got != want {
			t.Errorf("%s: needs disks: %t, want %t", text, got, want)
		}
	}
}
