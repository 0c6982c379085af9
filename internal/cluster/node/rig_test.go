package node_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/scenario"
)

// patience is how long a test waits for what takes milliseconds.
const patience = 20 * time.Second

func TestMain(m *testing.M) {
	if address := os.Getenv("SEATRIAL_BIND_IP"); address != "" {
		serveInPod(address)
	}
	SetDefaultEventuallyTimeout(patience)
	planetest.Main(m)
	if shared.testCluster != nil {
		shared.testCluster.node.Stop()
	}
	if err := goleak.Find(); err != nil {
		log.Fatal(err)
	}
}

// testCluster is a cluster with its node.
type testCluster struct {
	*planetest.Cluster
	node    *node.Node
	objects client.Client
	typed   kubernetes.Interface
}

func startCluster(cluster *planetest.Cluster) *testCluster {
	config := cluster.Config()
	config.WarningHandler = rest.NoWarnings{}
	return &testCluster{
		Cluster: cluster,
		node:    must(node.Start(context.Background(), node.Options{Plane: cluster.Plane, Dir: filepath.Join(cluster.Dir, "node")})),
		objects: must(client.New(config, client.Options{})),
		typed:   kubernetes.NewForConfigOrDie(config),
	}
}

var shared struct {
	once        sync.Once
	testCluster *testCluster
}

// rig is one run on a cluster.
type rig struct {
	*WithT
	*testCluster
	t         *testing.T
	ctx       context.Context
	namespace string
	tenant    *node.Tenant
	history   *history.Log
	logs      *logbook.Book
	// failures holds what the node has said ends the run. Any that is left fails the test.
	failures chan error
}

// newRig makes the test parallel, and gives it a run on the shared cluster.
func newRig(t *testing.T, rules ...scenario.PodRule) *rig {
	t.Parallel()
	cluster := planetest.Shared(t)
	shared.once.Do(func() { shared.testCluster = startCluster(cluster) })
	return shared.testCluster.rig(t, rules...)
}

func (s *testCluster) rig(t *testing.T, rules ...scenario.PodRule) *rig {
	r := &rig{
		WithT: NewWithT(t), testCluster: s, t: t, ctx: t.Context(), namespace: s.Namespace(t),
		history: &history.Log{}, logs: &logbook.Book{}, failures: make(chan error, 100),
	}
	t.Cleanup(s.Follow(
		func(c *history.Change) bool {
			return c.Namespace == r.namespace || c.Labels[history.RunLabel] == r.namespace
		},
		func(c *history.Change) { r.history.Append(history.Entry{Change: c}) },
	))
	fabric := networktest.Open(t, s.Network)
	r.tenant = s.node.Attach(node.Tenancy{
		Namespace: r.namespace, Rules: rules, History: r.history, Logs: r.logs, Fabric: fabric, Path: os.Getenv("PATH"),
		Fail: func(err error) {
			select {
			case r.failures <- err:
			default:
			}
		},
	})
	t.Cleanup(func() {
		r.tenant.Close()
		if len(r.failures) > 0 {
			t.Errorf("the node failed the run: %v", <-r.failures)
		}
		if t.Failed() {
			for _, source := range r.logs.Sources() {
				t.Logf("%s:%s", source, logbook.Quote(r.logs.Tail(source, 20)))
			}
		}
	})
	return r
}

// must takes the results of a call that a test cannot go on without.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// apply applies YAML documents, in which $NS stands for the run's namespace.
func (r *rig) apply(documents string) {
	r.t.Helper()
	for document := range strings.SplitSeq(strings.ReplaceAll(documents, "$NS", r.namespace), "\n---\n") {
		object := &unstructured.Unstructured{}
		r.Expect(yaml.UnmarshalStrict([]byte(document), &object.Object)).To(Succeed())
		if must(r.objects.IsObjectNamespaced(object)) {
			object.SetNamespace(r.namespace)
		} else {
			object.SetLabels(map[string]string{history.RunLabel: r.namespace})
		}
		r.Expect(r.objects.Apply(r.ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"), client.ForceOwnership)).To(Succeed())
	}
}

// applyPod applies a pod whose label app is its name.
func (r *rig) applyPod(name, spec string) {
	r.t.Helper()
	r.apply(fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: %s, labels: {app: %[1]s}}\nspec:\n  %s", name, strings.ReplaceAll(spec, "\n", "\n  ")))
}

func (r *rig) deletePod(name string, options ...client.DeleteOption) {
	r.t.Helper()
	r.Expect(r.objects.Delete(r.ctx, &corev1.Pod{ObjectMeta: r.meta(name)}, options...)).To(Succeed())
}

func (r *rig) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: name}
}

// object is a pointer to a typed object.
type object[T any] interface {
	*T
	client.Object
}

// states gives every state that the objects of a kind and name have had, and the
// present one, or nil. A name that ends in "-" is a prefix.
func states[T any, P object[T]](r *rig, name string) (all []P, present P) {
	must(r.Sync(r.ctx))
	kind := must(r.objects.GroupVersionKindFor(P(new(T)))).Kind
	for _, entry := range r.history.Entries() {
		change := entry.Change
		if change == nil || change.Kind != kind || change.Name != name && (!strings.HasSuffix(name, "-") || !strings.HasPrefix(change.Name, name)) {
			continue
		}
		if present = nil; change.Type != history.Deleted {
			present = new(T)
			r.Expect(change.Decode(present)).To(Succeed())
			all = append(all, present)
		}
	}
	return all, present
}

// await returns an object once its present state meets a condition.
func await[T any, P object[T]](r *rig, name string, holds func(P) bool) P {
	r.t.Helper()
	return awaitState(r, name, func(present P) bool { return present != nil && holds(present) })
}

// awaitGone returns the last state of an object, once it has been deleted.
func awaitGone[T any, P object[T]](r *rig, name string) P {
	r.t.Helper()
	awaitState(r, name, func(present P) bool { return present == nil })
	all, _ := states[T, P](r, name)
	r.Expect(all).NotTo(BeEmpty(), "%s never existed", name)
	return all[len(all)-1]
}

func awaitState[T any, P object[T]](r *rig, name string, holds func(P) bool) P {
	r.t.Helper()
	timeout := time.After(patience)
	for {
		_, grown := r.history.Since(0)
		_, present := states[T, P](r, name)
		if holds(present) {
			return present
		}
		select {
		case <-grown:
		case <-timeout:
			if present != nil {
				present.SetManagedFields(nil)
			}
			r.t.Fatalf("%s did not reach the state; it is:\n%s", name, must(yaml.Marshal(present)))
		}
	}
}

func (r *rig) pod(name string) *corev1.Pod {
	r.t.Helper()
	_, pod := states[corev1.Pod](r, name)
	r.Expect(pod).NotTo(BeNil(), "pod/%s does not exist", name)
	return pod
}

// awaitLine waits for a line of a log to contain the text.
func (r *rig) awaitLine(source, text string) {
	r.t.Helper()
	r.Eventually(func() []string { return r.lines(source) }).Should(ContainElement(ContainSubstring(text)))
}

func (r *rig) lines(source string) []string { return logbook.Texts(r.logs.Since(source, time.Time{})) }

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}

func ready(pod *corev1.Pod) bool {
	return condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func inPhase(phase corev1.PodPhase) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Status.Phase == phase }
}

func waitingFor(reason string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(s corev1.ContainerStatus) bool {
			return s.State.Waiting != nil && s.State.Waiting.Reason == reason
		})
	}
}

// processes lists the starts and exits of containers, as "pod/a/main began".
func (r *rig) processes() []string {
	var events []string
	for _, entry := range r.history.Entries() {
		if p := entry.Process; p != nil {
			events = append(events, fmt.Sprintf("%s/%s %s", p.Party, p.Container, p.Phase))
		}
	}
	return events
}

// one is the spec of a pod with one container.
const one = "containers: [{name: main, image: app:1}]"

// onHost runs the containers of the image "host" as processes, by their own command.
var onHost = scenario.PodRule{Image: "host", Runtime: "process"}
