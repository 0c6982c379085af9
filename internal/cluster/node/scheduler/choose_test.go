package scheduler_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/cluster/node/scheduler"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

// cluster has the nodes a1 and a2 in one zone, and b1 and b2 in another, of which b2 has the given spec.
func cluster(t *testing.T, lastSpec string) *scheduler.Cluster {
	c := scheduler.NewCluster()
	c.DefaultRoom = *parse[corev1.ResourceList](t, "{cpu: 4, memory: 8Gi, pods: 3}")
	for _, name := range []string{"b2", "a1", "b1", "a2"} {
		c.SetNode(parse[corev1.Node](t, fmt.Sprintf("{metadata: {name: %s, labels: {host: %[1]s, zone: %c}}, spec: {%s}}", name, name[0], lastSpec)))
		lastSpec = ""
	}
	return c
}

func pod(t *testing.T, app, spec string) *corev1.Pod {
	return parse[corev1.Pod](t, fmt.Sprintf("{metadata: {namespace: ns, labels: {app: %s}}, spec: {%s}}", app, spec))
}

func required(kind, topology, app string) string {
	return fmt.Sprintf("affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, labelSelector: {matchLabels: {app: %s}}}]}}", kind, topology, app)
}

func TestChoose(t *testing.T) {
	const (
		onLast  = "nodeSelector: {host: b2}"
		tainted = "taints: [{key: gpu, value: x, effect: NoSchedule}]"
		spread  = "topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}%s}]"
		refused = "0/4 nodes are available: "
	)
	type placed struct{ node, app, spec string }
	for name, c := range map[string]struct {
		lastNode string
		others   []placed
		spec     string
		want     string
	}{
		"the emptiest node": {others: []placed{{"a1", "x", ""}, {"a2", "x", ""}}, want: "b1"},
		"a node selector":   {spec: onLast, want: "b2"},
		"a cordon": {lastNode: "unschedulable: true", spec: onLast,
			want: refused + "1 node(s) were unschedulable, 3 node(s) didn't match Pod's node affinity/selector."},
		"a taint": {lastNode: tainted, spec: onLast,
			want: refused + "1 node(s) had untolerated taint {gpu: x}, 3 node(s) didn't match Pod's node affinity/selector."},
		"a toleration": {lastNode: tainted, spec: onLast + ", tolerations: [{key: gpu, operator: Exists}]", want: "b2"},
		"a taint that only prefers": {lastNode: "taints: [{key: k, effect: PreferNoSchedule}]",
			others: []placed{{"b1", "x", ""}}, spec: "nodeSelector: {zone: b}", want: "b1"},
		"affinity":                      {others: []placed{{"b2", "db", ""}}, spec: required("podAffinity", "host", "db"), want: "b2"},
		"affinity to nobody":            {spec: required("podAffinity", "host", "db"), want: refused + "4 node(s) didn't match pod affinity rules."},
		"affinity of a group's first":   {spec: required("podAffinity", "host", "web"), want: "a1"},
		"anti-affinity":                 {others: []placed{{"a1", "db", ""}}, spec: required("podAntiAffinity", "zone", "db"), want: "b1"},
		"another pod's anti-affinity":   {others: []placed{{"a1", "db", required("podAntiAffinity", "zone", "web")}}, want: "b1"},
		"spread outranks a node's load": {others: []placed{{"a1", "web", ""}, {"b1", "x", ""}, {"b2", "x", ""}}, spec: fmt.Sprintf(spread, ""), want: "b1"},
		"spread over too few domains": {others: []placed{{"a1", "web", ""}, {"b1", "web", ""}}, spec: fmt.Sprintf(spread, ", minDomains: 3"),
			want: refused + "4 node(s) didn't match pod topology spread constraints."},
		"a preference outranks load": {others: []placed{{"b1", "x", ""}}, want: "b1", spec: `affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
			{weight: 1, preference: {matchExpressions: [{key: host, operator: In, values: [b1]}]}}]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			nodes := cluster(t, c.lastNode)
			for i, other := range c.others {
				p := pod(t, other.app, other.spec)
				p.UID = types.UID(fmt.Sprint(i))
				nodes.Place(p, other.node)
			}
			got, err := nodes.Choose(pod(t, "web", c.spec), nil)
			if err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
