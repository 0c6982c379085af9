package batch_test

import (
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func TestAScenarioThatDeclaresServersGetsAWholeCore(t *testing.T) {
	const light, heavy = batch.RunsPerCore, 1
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: 'mysql:8.4'}]}}"
	for text, perCore := range map[string]int{
		"steps: [{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: mysql}, data: {host: mysql}}}]": light,
		"steps: [{apply: " + pod + "}]":                                                          light,
		"{before: [" + pod + "], steps: [{expect: pod}]}":                                        light,
		"steps: [{apply: {apiVersion: example.com/v1, kind: MySQLServer, metadata: {name: a}}}]": light,
		"{pods: [{image: percona, runtime: mysql}], steps: [{expect: pod}]}":                     heavy,
		"steps: [{sql: pod/a, query: SELECT 1}]":                                                 heavy,
		"steps: [{traffic: service/a}]":                                                          heavy,
		"steps: [{chaos: [{freeze: apiserver}]}]":                                                heavy,
		"steps: [{kill: apiserver}]":                                                             heavy,
	} {
		scenarios, err := scenario.Parse([]byte(text), source.Position{File: "s.yaml"}, scenario.Options{})
		if err != nil {
			t.Fatal(err)
		}
		synctest.Test(t, func(t *testing.T) {
			b, cores := &batch.Batch{Pool: runner.New(runner.Options{})}, runtime.GOMAXPROCS(0)
			var started atomic.Int64
			finish := make(chan struct{})
			go b.Each(t.Context(), slices.Repeat(scenarios, 2*light*cores), nil, func(int) {
				started.Add(1)
				<-finish
			})
			synctest.Wait()
			if got := int(started.Load()); got != perCore*cores {
				t.Errorf("%s: %d runs at once, want %d", text, got, perCore*cores)
			}
			close(finish)
			synctest.Wait()
		})
	}
}
