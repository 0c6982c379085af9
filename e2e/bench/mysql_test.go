package bench_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/history"
)

// failoverScenario leaves every timer of the operator at its production default.
const failoverScenario = `
-- failover.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
extends: $ROOT/scenarios/operator.yaml
steps:
  - apply: $ROOT/scenarios/mysql/cluster.yaml
  - {expect: mysqlcluster/db, condition: Healthy, within: 2m}
  - traffic: service/db-primary
  - sleep: 500ms
  - FAULT
  - {expect: mysqlcluster/db, cel: self.status.primary != 'db-0', condition: Available}
`

// failoverTimes are the spans of one run, or the medians of several.
type failoverTimes struct {
	// start ends when the cluster is ready for clients, detection when its primary
	// is found to have failed, and repair with the first write on the next one.
	start, detection, repair time.Duration
	// These make up the operator's repair. Until the successor is labelled, it is either
	// writing to the API server, or reading and changing the servers: fencing them until the
	// choice is recorded, and promoting after that. Then the Service moves, and a client writes.
	api, fencing, promotion, routing, login time.Duration
}

// BenchmarkMySQLFailover compares the operator with a script of SQL on three bare
// servers, in alternate rounds. The script starts on open connections the moment the
// primary has exited, with no load, no API server and no relay between the servers.
func BenchmarkMySQLFailover(b *testing.B) {
	const rounds = 7
	var operated, bare, silent []failoverTimes
	for range rounds {
		bare = append(bare, bareFailover(b))
		operated = append(operated, operatedFailover(b, "{kill: pod/db-0, down: true}"))
	}
	for range 3 {
		silent = append(silent, operatedFailover(b, "{freeze: pod/db-0}"))
	}
	ours, script, frozen := medians(operated), medians(bare), medians(silent)
	b.ReportMetric(ours.repair.Seconds()/script.repair.Seconds(), "x-script")
	b.ReportMetric(ours.repair.Seconds(), "repair-s")
	b.ReportMetric(script.repair.Seconds(), "script-s")
	b.ReportMetric(ours.api.Seconds(), "repair-api-s")
	b.ReportMetric(ours.fencing.Seconds(), "repair-fencing-s")
	b.ReportMetric(ours.promotion.Seconds(), "repair-promotion-s")
	b.ReportMetric(ours.routing.Seconds(), "repair-routing-s")
	b.ReportMetric(ours.login.Seconds(), "repair-login-s")
	b.ReportMetric(ours.detection.Seconds(), "killed-detection-s")
	b.ReportMetric(frozen.detection.Seconds(), "silent-detection-s")
	b.ReportMetric(frozen.repair.Seconds(), "silent-repair-s")
	b.ReportMetric(ours.start.Seconds()/script.start.Seconds(), "x-bare-start")
	b.ReportMetric(ours.start.Seconds(), "healthy-s")
}

func medians(runs []failoverTimes) failoverTimes {
	var start, detection, repair, api, fencing, promotion, routing, login []time.Duration
	for _, run := range runs {
		start, detection, repair = append(start, run.start), append(detection, run.detection), append(repair, run.repair)
		api, fencing, promotion = append(api, run.api), append(fencing, run.fencing), append(promotion, run.promotion)
		routing, login = append(routing, run.routing), append(login, run.login)
	}
	return failoverTimes{
		median(start), median(detection), median(repair), median(api), median(fencing), median(promotion), median(routing), median(login),
	}
}

func operatedFailover(b *testing.B, fault string) failoverTimes {
	b.Helper()
	dir := cli.Files(b, strings.Replace(failoverScenario, "FAULT", fault, 1))
	outcome := cli.Run(b, "run", "--mysql", "local", filepath.Join(dir, "failover.yaml")).Want(b, 0)
	entries := outcome.History(b, outcome.Report(b).Runs[0])
	first := func(what string, is func(history.Entry) bool) time.Time {
		i := slices.IndexFunc(entries, is)
		if i < 0 {
			b.Fatalf("the history has no %s", what)
		}
		return entries[i].At
	}
	var cluster v1.MySQLCluster
	clusterIs := func(is func() bool) func(history.Entry) bool {
		return func(e history.Entry) bool {
			cluster = v1.MySQLCluster{}
			return e.Change != nil && e.Change.Kind == "MySQLCluster" && e.Change.Decode(&cluster) == nil && is()
		}
	}

	created := first("cluster", clusterIs(func() bool { return true }))
	healthy := first("healthy cluster", clusterIs(func() bool { return cluster.Status.State == v1.StateHealthy }))
	struck := first("fault", func(e history.Entry) bool { return e.Fault != nil })
	chosen := first("recovery", clusterIs(func() bool { return len(cluster.Status.Recoveries) > 0 }))
	recovery := cluster.Status.Recoveries[0]
	labelled := first("label on the new primary", func(e history.Entry) bool {
		var pod corev1.Pod
		return e.Change != nil && e.Change.Kind == "Pod" && e.Change.Name == recovery.To &&
			e.Change.Decode(&pod) == nil && pod.Labels[v1.LabelRole] == v1.RolePrimary
	})
	written := first("write on the new primary", func(e history.Entry) bool {
		o := e.Operation
		return o != nil && !o.Read && o.Outcome == history.Acknowledged && o.Server == history.PodParty(recovery.To)
	})
	routed := first("endpoint of the new primary", func(e history.Entry) bool {
		var slice discoveryv1.EndpointSlice
		return e.Change != nil && e.Change.Kind == "EndpointSlice" && e.Change.Decode(&slice) == nil &&
			slice.Labels[discoveryv1.LabelServiceName] == "db-primary" && len(slice.Endpoints) == 1 && slice.Endpoints[0].TargetRef.Name == recovery.To
	})
	detected := recovery.Detected.Time
	before, after := timePatching(entries, detected, chosen), timePatching(entries, chosen, labelled)
	return failoverTimes{
		start: healthy.Sub(created), detection: detected.Sub(struck), repair: written.Sub(detected),
		api: before + after, fencing: chosen.Sub(detected) - before, promotion: labelled.Sub(chosen) - after,
		routing: routed.Sub(labelled), login: written.Sub(routed),
	}
}

// timePatching returns how much of a span the operator spent on patches of the cluster and its pods.
func timePatching(entries []history.Entry, from, to time.Time) (total time.Duration) {
	for _, e := range entries {
		if r := e.Request; r != nil && r.Verb == "patch" && (r.Resource == "pods" || r.Resource == "mysqlclusters") {
			end := e.At.Sub(from)
			total += max(0, min(end, to.Sub(from))-max(end-r.Took, 0))
		}
	}
	return total
}
