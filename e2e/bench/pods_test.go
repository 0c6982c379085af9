package bench_test

import (
	"context"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	core "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/network/networktest"
)

const podCount, podWriters = 1000, 16

// BenchmarkThousandPods compares the time until 1,000 stub pods are Ready with that
// of a client which makes the same writes itself: create, bind and one status.
func BenchmarkThousandPods(b *testing.B) {
	cluster := planetest.Own(b)
	machines, err := node.Start(b.Context(), node.Options{Plane: cluster.Plane, Dir: filepath.Join(cluster.Dir, "node")})
	noError(b, err)
	defer machines.Stop()
	config := cluster.Config()
	config.ContentType = runtime.ContentTypeProtobuf
	client := kubernetes.NewForConfigOrDie(config).CoreV1()

	var simulated, bare []time.Duration
	for range 3 {
		namespace := cluster.Namespace(b)
		took, status := timeSimulatedPods(b, cluster, machines, client.Pods(namespace), namespace)
		simulated = append(simulated, took)
		noError(b, cluster.Purge(b.Context(), namespace))

		namespace = cluster.Namespace(b)
		bare = append(bare, timeBarePods(b, client.Pods(namespace), status))
		noError(b, cluster.Purge(b.Context(), namespace))
	}
	b.ReportMetric(median(bare).Seconds(), "bare-s")
	b.ReportMetric(median(simulated).Seconds()/median(bare).Seconds(), "simulated/bare")
}

// timeSimulatedPods also returns a status that the node wrote.
func timeSimulatedPods(b *testing.B, cluster *planetest.Cluster, machines *node.Node, pods core.PodInterface, namespace string) (time.Duration, corev1.PodStatus) {
	defer machines.Attach(node.Tenancy{Namespace: namespace, History: &history.Log{}, Logs: &logbook.Book{}, Fabric: networktest.Open(b, cluster.Network), Fail: func(err error) { b.Error(err) }}).Close()
	log := &history.Log{}
	defer cluster.Follow(
		func(c *history.Change) bool { return c.Namespace == namespace && c.Kind == "Pod" },
		func(c *history.Change) { log.Append(history.Entry{Change: c}) },
	)()

	began := time.Now()
	createPods(b, pods, func(context.Context, *corev1.Pod) error { return nil })
	for {
		// The check below shows that three writes each is all that it takes.
		entries, grown := log.Since(0)
		if len(entries) >= 3*podCount {
			break
		}
		select {
		case <-grown:
		case <-time.After(time.Minute):
			b.Fatalf("the node stopped after %d writes", len(entries))
		}
	}
	took := time.Since(began)

	list, err := pods.List(b.Context(), metav1.ListOptions{})
	noError(b, err)
	for _, pod := range list.Items {
		if statuses := pod.Status.ContainerStatuses; len(statuses) != 1 || !statuses[0].Ready {
			b.Fatalf("pod/%s is not ready", pod.Name)
		}
	}
	return took, list.Items[0].Status
}

func timeBarePods(b *testing.B, pods core.PodInterface, status corev1.PodStatus) time.Duration {
	began := time.Now()
	createPods(b, pods, func(ctx context.Context, pod *corev1.Pod) error {
		pod.ResourceVersion, pod.ManagedFields, pod.Spec.NodeName, pod.Status = "", nil, "node-1", status
		err := pods.Bind(ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: pod.Spec.NodeName}}, metav1.CreateOptions{})
		if err == nil {
			_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		}
		return err
	})
	return time.Since(began)
}

func createPods(b *testing.B, pods core.PodInterface, then func(context.Context, *corev1.Pod) error) {
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(podWriters)
	for i := range podCount {
		group.Go(func() error {
			pod, err := pods.Create(ctx, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: "pod-" + strconv.Itoa(i)},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "app"}}},
			}, metav1.CreateOptions{})
			if err != nil {
				return err
			}
			return then(ctx, pod)
		})
	}
	noError(b, group.Wait())
}
