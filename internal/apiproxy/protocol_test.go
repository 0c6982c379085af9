package apiproxy_test

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/scenario"
)

func TestOnlyTheHolderOfTheTokenIsServed(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	if !b.proxy.Address().Addr().IsLoopback() {
		t.Errorf("it listens on %s", b.proxy.Address())
	}
	revoked := b.proxy.Token()
	b.proxy.Revoke()
	for name, token := range map[string]string{
		"none": "", "revoked": revoked, "another run's": newBench(t).proxy.Token(), "the API server's": b.plane.Config().BearerToken,
	} {
		config := b.proxy.Config()
		config.BearerToken = token
		client := kubernetes.NewForConfigOrDie(config)
		_, write := client.CoreV1().ConfigMaps(b.namespace).Create(t.Context(), configMap("a", "1"), metav1.CreateOptions{})
		if _, version := client.ServerVersion(); !apierrors.IsUnauthorized(write) || !apierrors.IsUnauthorized(version) {
			t.Errorf("%s token: got %v and %v", name, write, version)
		}
	}
	b.want("requests", b.requests())
	b.want("stored", b.stored())
}

func TestTheKubeconfigLeadsToDiscoveryWhichNoFaultHits(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.inject(scenario.Inject{Fault: apiproxy.Error})
	path := filepath.Join(t.TempDir(), "config")
	b.must(b.proxy.WriteKubeconfig(path))
	loaded := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}, &clientcmd.ConfigOverrides{})
	if namespace, _, _ := loaded.Namespace(); namespace != b.namespace {
		t.Errorf("the default namespace is %q", namespace)
	}
	config, err := loaded.ClientConfig()
	b.must(err)
	discovery := kubernetes.NewForConfigOrDie(config).Discovery()
	_, got, err := discovery.ServerGroupsAndResources()
	b.must(err)
	_, want, err := b.direct.Discovery().ServerGroupsAndResources()
	b.must(err)
	paths, err := discovery.OpenAPIV3().Paths()
	if b.must(err); len(got) != len(want) || paths["api/v1"] == nil {
		t.Errorf("discovered %d group versions of %d, and %d schemas", len(got), len(want), len(paths))
	}
	b.want("requests", b.requests())
}

func TestServerSideApplyKeepsItsManagersAndConflicts(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		apply := func(manager, value string) (*corev1.ConfigMap, error) {
			return b.configMaps(d).Patch(b.Context(), "a", types.ApplyYAMLPatchType,
				[]byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  v: "+value), metav1.PatchOptions{FieldManager: manager})
		}
		applied, err := apply("one", "x")
		if b.must(err); applied.ManagedFields[0].Manager != "one" {
			b.Errorf("managed by %v", applied.ManagedFields)
		}
		if _, err := apply("two", "z"); !apierrors.IsConflict(err) {
			b.Errorf("a second manager got %v", err)
		}
		b.want("requests", b.requests(), "patch configmaps a 201", "patch configmaps a 409")
	})
}

func TestALargeReplyIsCompressedOnlyIfTheClientAsks(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		large := strings.Repeat("x", 300<<10)
		made, err := b.configMaps(d).Create(b.Context(), configMap("a", large), metav1.CreateOptions{})
		if b.must(err); made.Data["v"] != large {
			b.Error("the reply to a large write is not whole")
		}
		config := d.of(b.proxy.Config())
		config.DisableCompression = true
		client, err := rest.HTTPClientFor(config)
		b.must(err)
		for _, encoding := range []string{"gzip", ""} {
			request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, config.Host+"/api/v1/configmaps", nil)
			b.must(err)
			request.Header.Set("Accept", config.ContentType)
			request.Header.Set("Accept-Encoding", encoding)
			response, err := client.Do(request)
			b.must(err)
			defer response.Body.Close()
			if got := response.Header.Get("Content-Encoding"); got != encoding || (response.ProtoMajor == 1) != d.http1 {
				b.Fatalf("asked for %q, got %q over %s", encoding, got, response.Proto)
			}
			body := response.Body
			if encoding != "" {
				body, err = gzip.NewReader(body)
				b.must(err)
			}
			if text, err := io.ReadAll(body); err != nil || !strings.Contains(string(text), large) {
				b.Errorf("encoding %q: got %d bytes and %v", encoding, len(text), err)
			}
		}
	})
}

func TestABodyThatTheAPIServerRefusesGetsItsAnswer(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	post := func(body string) error {
		return b.client(dialect{}).CoreV1().RESTClient().Post().Namespace(b.namespace).Resource("configmaps").
			SetHeader("Content-Type", "application/json").Body([]byte(body)).Do(t.Context()).Error()
	}
	if err := post(`{"metadata": [`); !apierrors.IsBadRequest(err) {
		t.Errorf("a broken body gave %v", err)
	}
	if err := post(`{"data": {"v": "` + strings.Repeat("x", 3<<20+1) + `"}}`); !apierrors.IsRequestEntityTooLargeError(err) {
		t.Errorf("a huge body gave %v", err)
	}
}

func TestCloseEndsTheWatchesAndRequestsThatFaultsHold(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		watcher, err := b.configMaps(d).Watch(b.Context(), ours)
		b.must(err)
		lag := b.stall(apiproxy.Lag, scenario.When{})
		delay := b.inject(scenario.Inject{Fault: apiproxy.Delay, By: 1 << 60, When: scenario.When{Verb: "create"}})
		b.put("a", "1")
		done := make(chan error)
		go func() { done <- b.create(d, "b") }()
		b.awaitFired(lag)
		b.awaitFired(delay)
		b.must(b.proxy.Close())
		if err := <-done; err == nil {
			b.Error("the delayed write was answered")
		}
		for event := range watcher.ResultChan() {
			if _, leaked := event.Object.(*corev1.ConfigMap); leaked {
				b.Errorf("the watch got %v", event)
			}
		}
		b.want("stored", b.stored(), "a=1")
	})
}

func TestExecIsUpgradedRecordedAndFaulted(t *testing.T) {
	t.Parallel()
	b, cluster := newBench(t), planetest.Shared(t)
	machines, err := node.Start(context.Background(), node.Options{Plane: cluster.Plane, Dir: filepath.Join(cluster.Dir, "node")})
	b.must(err)
	defer machines.Stop()
	machines.Attach(node.Tenancy{
		Namespace: b.namespace, History: b.history, Logs: &logbook.Book{}, Fabric: networktest.Open(t, cluster.Network), Fail: func(err error) { t.Error(err) },
		Rules: []scenario.PodRule{{Runtime: "stub", Exec: []scenario.StubExec{{Matches: "hello", Stdout: "world"}}}},
	})
	pods := b.direct.CoreV1().Pods(b.namespace)
	_, err = pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}},
	}, metav1.CreateOptions{})
	b.must(err)
	b.eventually("the pod", func() bool {
		pod, err := pods.Get(t.Context(), "a", metav1.GetOptions{})
		return err == nil && pod.Status.Phase == corev1.PodRunning
	})

	at := b.client(dialect{}).CoreV1().RESTClient().Post().Namespace(b.namespace).Resource("pods").Name("a").SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Command: []string{"hello"}, Stdout: true}, scheme.ParameterCodec).URL()
	spdy, err := remotecommand.NewSPDYExecutor(b.proxy.Config(), http.MethodPost, at)
	b.must(err)
	websocket, err := remotecommand.NewWebSocketExecutor(b.proxy.Config(), http.MethodGet, at.String())
	b.must(err)
	for _, executor := range []remotecommand.Executor{spdy, websocket} {
		b.inject(scenario.Inject{Fault: apiproxy.Error, When: scenario.When{Verb: "exec"}, Times: 1})
		var stdout strings.Builder
		if err := executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdout: &stdout}); err == nil {
			t.Errorf("%T: the fault did not hit", executor)
		}
		if b.must(executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdout: &stdout})); strings.TrimSpace(stdout.String()) != "world" {
			t.Errorf("%T: got %q", executor, stdout.String())
		}
	}
	b.want("requests", b.requests(), "exec pods/exec a 500 error", "exec pods/exec a 101", "exec pods/exec a 500 error", "exec pods/exec a 101")
}
