package scheduler_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/cluster/node/scheduler"
)

func asks(requests string) string { return "containers: [{resources: {requests: {" + requests + "}}}]" }

func place(t *testing.T, c *scheduler.Cluster, name, node, spec string) *corev1.Pod {
	p := pod(t, strconv.Quote(name), spec)
	p.Name, p.UID = name, types.UID(name)
	c.Place(p, node)
	return p
}

func TestRequestsAndHostPortsCountAgainstANode(t *testing.T) {
	const (
		twoCPUs = "resources: {requests: {cpu: 2}}"
		port    = "containers: [{ports: [{hostPort: 80, %s}]}]"
		clash   = "1 node(s) didn't have free ports for the requested pod ports"
	)
	for name, c := range map[string]struct {
		others     []string
		spec, want string
	}{
		"an exact fit":               {others: []string{asks("cpu: 3")}, spec: asks("cpu: 1")},
		"a thousandth too much":      {others: []string{asks("cpu: 3")}, spec: asks("cpu: 1001m"), want: "1 Insufficient cpu"},
		"two shortages":              {spec: asks("cpu: 5, memory: 900Ti"), want: "1 Insufficient cpu, 1 Insufficient memory"},
		"more than 64 bits hold":     {others: []string{asks("memory: 1")}, spec: asks("memory: 8Ei"), want: "1 Insufficient memory"},
		"nothing of what is overrun": {others: []string{asks("cpu: 9")}, spec: asks("cpu: 0")},
		"an extended resource":       {spec: asks("example.com/gpu: 1"), want: "1 Insufficient example.com/gpu"},
		"too many pods":              {others: []string{"", "", ""}, want: "1 Too many pods"},
		"an init container":          {spec: asks("cpu: 3") + ", initContainers: [{" + twoCPUs + "}]"},
		"a sidecar":                  {spec: asks("cpu: 3") + ", initContainers: [{restartPolicy: Always, " + twoCPUs + "}]", want: "1 Insufficient cpu"},
		"overhead":                   {spec: asks("cpu: 3") + ", overhead: {cpu: 2}", want: "1 Insufficient cpu"},
		"a port that is taken":       {others: []string{fmt.Sprintf(port, "")}, spec: fmt.Sprintf(port, "hostIP: 127.0.0.2"), want: clash},
		"another protocol":           {others: []string{fmt.Sprintf(port, "")}, spec: fmt.Sprintf(port, "protocol: UDP")},
		"another address":            {others: []string{fmt.Sprintf(port, "hostIP: 127.0.0.3")}, spec: fmt.Sprintf(port, "hostIP: 127.0.0.2")},
	} {
		t.Run(name, func(t *testing.T) {
			nodes := cluster(t, "")
			for i, spec := range c.others {
				place(t, nodes, fmt.Sprint("p", i), "a1", spec)
			}
			newcomer := pod(t, "web", "nodeSelector: {host: a1}, nodeName: a1, "+c.spec)
			_, err := nodes.Choose(newcomer, nil)
			want := "0/4 nodes are available: " + c.want + ", 3 node(s) didn't match Pod's node affinity/selector."
			if c.want == "" && err != nil || c.want != "" && fmt.Sprint(err) != want {
				t.Errorf("got %v, want %q", err, c.want)
			}
			if rejection := nodes.Admit(newcomer); (rejection != nil) != (c.want != "") {
				t.Errorf("the kubelet disagrees: %v", rejection)
			}
			for i := range c.others {
				nodes.Remove(types.UID(fmt.Sprint("p", i)))
			}
			if _, err := nodes.Choose(newcomer, nil); len(c.others) > 0 && strings.Contains(c.spec, "8Ei") == (err == nil) {
				t.Errorf("once the others have gone: %v", err)
			}
		})
	}
}

func TestPreempt(t *testing.T) {
	type placed struct {
		name, node     string
		priority, cpus int
	}
	for name, c := range map[string]struct {
		others                         []placed
		spec, guarded, leaving, before string
		want                           string
	}{
		"no lesser pod":        {others: []placed{{"x", "a1", 10, 4}, {"y", "a2", 11, 4}}},
		"too few lesser pods":  {others: []placed{{"x", "a1", 10, 3}, {"y", "a1", 0, 1}, {"z", "a2", 10, 4}}},
		"the policy Never":     {others: []placed{{"x", "a1", 0, 4}, {"y", "a2", 0, 4}}, spec: "preemptionPolicy: Never"},
		"the lowest priority":  {others: []placed{{"x", "a1", 2, 4}, {"y", "a2", 1, 4}}, want: "a2 [y]"},
		"no more than it must": {others: []placed{{"x", "a1", 2, 2}, {"y", "a1", 1, 2}, {"z", "a2", 10, 4}}, want: "a1 [y]"},
		"the fewest victims":   {others: []placed{{"w", "a1", 9, 2}, {"x", "a1", -1, 1}, {"y", "a1", -1, 1}, {"z", "a2", -1, 4}}, want: "a2 [z]"},
		"a budget is spared":   {others: []placed{{"x", "a1", 2, 4}, {"y", "a2", 1, 4}}, guarded: "y", want: "a1 [x]"},
		"or broken if need be": {others: []placed{{"x", "a1", 10, 4}, {"y", "a2", 1, 4}}, guarded: "y", want: "a2 [y]"},
		"one that is leaving":  {others: []placed{{"x", "a1", 2, 2}, {"y", "a1", 1, 2}, {"z", "a2", 10, 4}}, leaving: "x", want: "a1 [x]"},
		"the nominated node":   {others: []placed{{"x", "a1", 1, 4}, {"y", "a2", 2, 4}}, before: "a2", want: "a2 [y]"},
		"for anti-affinity":    {others: []placed{{"x", "a1", 0, 0}, {"y", "a2", 10, 4}}, spec: required("podAntiAffinity", "host", `"x"`), want: "a1 [x]"},
	} {
		t.Run(name, func(t *testing.T) {
			nodes := cluster(t, "")
			for _, other := range c.others {
				if p := place(t, nodes, other.name, other.node, fmt.Sprintf("priority: %d, %s", other.priority, asks(fmt.Sprint("cpu: ", other.cpus)))); p.Name == c.leaving {
					p.DeletionTimestamp = new(metav1.Now())
				}
			}
			budget := parse[policyv1.PodDisruptionBudget](t, fmt.Sprintf("{metadata: {namespace: ns}, spec: {selector: {matchLabels: {app: %q}}}}", c.guarded))
			newcomer := pod(t, "web", "priority: 10, nodeSelector: {zone: a}, "+asks("cpu: 2")+", "+c.spec)
			got := ""
			if found := nodes.Preempt(newcomer, nil, []*policyv1.PodDisruptionBudget{budget}, c.before); found != nil {
				var names []string
				for _, victim := range found.Victims {
					names = append(names, victim.Name)
				}
				got = fmt.Sprint(found.Node, " ", slices.Sorted(slices.Values(names)))
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if node, err := nodes.Choose(newcomer, nil); err == nil {
				t.Errorf("the pod fits on %s, though no victim has gone", node)
			}
		})
	}
}
