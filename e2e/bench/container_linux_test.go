package bench_test

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/opencontainers/runtime-spec/specs-go"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/runtime/container"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
	"github.com/seatrial/seatrial/internal/scenario"
)

// startedContainer is a container that the node has started, and when it ran.
type startedContainer struct {
	cri.Spec
	running time.Time
}

// observedRuntime reports each start.
type observedRuntime struct {
	cri.Runtime
	started chan startedContainer
}

func (r observedRuntime) Start(ctx context.Context, spec cri.Spec) (cri.Container, error) {
	c, err := r.Runtime.Start(ctx, spec)
	if err == nil {
		r.started <- startedContainer{spec, time.Now()}
	}
	return c, err
}

// BenchmarkContainerPod compares the time from a pod's creation until it is Ready with
// that of crun alone, for the same container, until its program prints. A stub pod
// shows the API's share, and the time from bound to running the node's.
func BenchmarkContainerPod(b *testing.B) {
	fabric, cluster, program := networktest.Namespaces(b), planetest.Own(b), cli.Box(b)
	crun, err := tools.Find(b.Context(), tools.Crun, tools.Options{})
	if err != nil {
		b.Skipf("this host has no crun: %v", err)
	}
	imagetest.Isolate(b)
	b.Setenv("SEATRIAL_TOOLS", filepath.Dir(crun))
	archive := imagetest.Archive(b, imagetest.Image{Layers: []imagetest.Layer{{{Name: "box", From: program}}}})
	root := b.TempDir()
	content, err := os.ReadFile(program)
	noError(b, err)
	noError(b, os.WriteFile(filepath.Join(root, "box"), content, 0o755))

	engine := container.NewEngine(tools.Options{})
	defer engine.Close()
	runtime := observedRuntime{container.Runtime{Engine: engine, Images: []scenario.Image{{Name: "box", Archive: archive}}}, make(chan startedContainer, 1)}
	machines, err := node.Start(b.Context(), node.Options{Plane: cluster.Plane, Dir: filepath.Join(cluster.Dir, "node")})
	noError(b, err)
	defer machines.Stop()
	namespace, log := cluster.Namespace(b), &history.Log{}
	defer machines.Attach(node.Tenancy{
		Namespace: namespace, History: &history.Log{}, Logs: &logbook.Book{}, Fabric: fabric, Containers: runtime,
		Rules: []scenario.PodRule{{Image: "box", Runtime: "container"}}, Fail: func(err error) { b.Error(err) },
	}).Close()
	defer cluster.Follow(
		func(c *history.Change) bool { return c.Namespace == namespace && c.Kind == "Pod" },
		func(c *history.Change) { log.Append(history.Entry{Change: c}) },
	)()
	pods := kubernetes.NewForConfigOrDie(cluster.Config()).CoreV1().Pods(namespace)
	timePod := func(name, image string) (took time.Duration, bound time.Time) {
		began := time.Now()
		_, err := pods.Create(b.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: image, Command: []string{"/box", "say running + stay"}}}},
		}, metav1.CreateOptions{})
		noError(b, err)
		bound, ready := awaitReadyPod(b, log, name)
		return ready.Sub(began), bound
	}

	var whole, onNode, stub, bare []time.Duration
	for turn := range 22 {
		took, bound := timePod("container-"+strconv.Itoa(turn), "box")
		started := <-runtime.started
		whole, onNode = append(whole, took), append(onNode, started.running.Sub(bound))
		bare = append(bare, timeBareCrun(b, crun, root, started.Spec))
		took, _ = timePod("stub-"+strconv.Itoa(turn), "stub")
		stub = append(stub, took)
	}
	// The first turn unpacks the image.
	ms := func(turns []time.Duration) float64 { return median(turns[1:]).Seconds() * 1000 }
	b.ReportMetric(ms(bare), "crun-ms")
	b.ReportMetric(ms(whole)/ms(bare), "pod/crun")
	b.ReportMetric(ms(onNode)/ms(bare), "node/crun")
	b.ReportMetric(ms(stub)/ms(bare), "stub/crun")
}

func awaitReadyPod(b *testing.B, log *history.Log, name string) (bound, ready time.Time) {
	for {
		entries, grown := log.Since(0)
		for _, entry := range entries {
			if entry.Change.Name != name {
				continue
			}
			var pod corev1.Pod
			noError(b, entry.Change.Decode(&pod))
			if bound.IsZero() && pod.Spec.NodeName != "" {
				bound = entry.At
			}
			if slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Ready }) {
				return bound, entry.At
			}
		}
		select {
		case <-grown:
		case <-time.After(time.Minute):
			b.Fatalf("pod/%s is not ready", name)
		}
	}
}

// timeBareCrun runs a container's own description again, on a plain directory and in the network namespace that it has.
func timeBareCrun(b *testing.B, crun, root string, like cri.Spec) time.Duration {
	var config specs.Spec
	text, err := os.ReadFile(filepath.Join(like.Scratch, "config.json"))
	noError(b, err)
	noError(b, json.Unmarshal(text, &config))
	config.Root.Path = root
	text, err = json.Marshal(config)
	noError(b, err)
	bundle := filepath.Join(like.Scratch, "bare")
	noError(b, os.Mkdir(bundle, 0o700))
	noError(b, os.WriteFile(filepath.Join(bundle, "config.json"), text, 0o600))
	var mounts []network.Mount
	// crun refuses a mix of both versions of cgroups.
	if _, err := os.Stat("/sys/fs/cgroup/unified"); err == nil {
		mounts = []network.Mount{{Source: "tmpfs", Target: "/sys/fs/cgroup", Type: "tmpfs"}}
	}
	output, stream, err := os.Pipe()
	noError(b, err)
	defer output.Close()

	began := time.Now()
	process, err := like.Host.(network.PrivateHost).StartAsRoot(proc.Spec{
		Path: crun, Args: []string{"--root", filepath.Join(bundle, "state"), "--cgroup-manager", "disabled", "run", "--no-new-keyring", "bare"},
		Dir: bundle, Stdout: stream, Stderr: stream,
	}, mounts...)
	stream.Close()
	noError(b, err)
	defer process.Kill()
	if line, err := bufio.NewReader(output).ReadString('\n'); line != "running\n" {
		b.Fatalf("crun printed %q: %v", line, err)
	}
	return time.Since(began)
}
