package apiproxy_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/quiet"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/scenario"
)

func TestMain(m *testing.M) {
	quiet.Libraries()
	before := goleak.IgnoreCurrent()
	planetest.Main(m)
	if err := goleak.Find(before); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

const (
	party = "controller/op/0"
	// patience bounds every wait. Only a test that fails waits it out.
	patience = 30 * time.Second
)

// bench is one run with one proxy, behind the run's links as a controller's is.
type bench struct {
	testing.TB
	plane     *controlplane.Plane
	namespace string
	history   *history.Log
	links     *network.Links
	faults    *apiproxy.Faults
	proxy     *apiproxy.Proxy
	crashes   atomic.Int32
	// direct goes past the proxy.
	direct kubernetes.Interface
}

func newBench(t testing.TB, adjust ...func(*apiproxy.Options)) *bench {
	t.Helper()
	b := &bench{TB: t, plane: planetest.Plane(t), namespace: planetest.Namespace(t), history: &history.Log{}, links: network.NewLinks()}
	t.Cleanup(b.links.Close)
	b.faults, b.direct = apiproxy.NewFaults(b.history), kubernetes.NewForConfigOrDie(b.plane.Config())
	t.Cleanup(b.plane.Follow(
		func(change *history.Change) bool { return change.Namespace == b.namespace },
		func(change *history.Change) { b.history.Append(history.Entry{Change: change}) }))
	options := apiproxy.Options{
		Party: party, Upstream: b.plane.Config(), Namespace: b.namespace, Narrow: true, Faults: b.faults, History: b.history,
		Listen: func() (net.Listener, error) {
			inner, err := net.Listen("tcp4", "127.0.0.1:0")
			if err != nil {
				return nil, err
			}
			return b.links.Listener(inner, party, scenario.KindAPIServer), nil
		},
		Crash: func() { b.crashes.Add(1) },
	}
	for _, change := range adjust {
		change(&options)
	}
	var err error
	b.proxy, err = apiproxy.Start(options)
	b.must(err)
	t.Cleanup(func() { b.must(b.proxy.Close()) })
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// dialect is one of the ways in which clients speak.
type dialect struct {
	protobuf, http1 bool
	// plainLists turns streamed lists off, as they are before client-go 0.35.
	plainLists bool
}

// dialects has each pair of choices together at least once.
var dialects = map[string]dialect{
	"json-h2-streamed":     {},
	"json-h1-plain":        {http1: true, plainLists: true},
	"protobuf-h2-plain":    {protobuf: true, plainLists: true},
	"protobuf-h1-streamed": {protobuf: true, http1: true},
}

// IsWatchListSemanticsUnSupported is how a reflector learns to use plain lists.
func (d dialect) IsWatchListSemanticsUnSupported() bool { return d.plainLists }

func eachDialect(t *testing.T, test func(*bench, dialect)) {
	t.Parallel()
	for name, d := range dialects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newBench(t), d)
		})
	}
}

func (d dialect) of(config *rest.Config) *rest.Config {
	config.ContentType = runtime.ContentTypeJSON
	if d.protobuf {
		config.ContentType = runtime.ContentTypeProtobuf
	}
	config.AcceptContentTypes = config.ContentType
	if d.http1 {
		config.NextProtos = []string{"http/1.1"}
	}
	return config
}

func (b *bench) client(d dialect) *kubernetes.Clientset {
	return kubernetes.NewForConfigOrDie(d.of(b.proxy.Config()))
}

func (b *bench) configMaps(d dialect) typedcorev1.ConfigMapInterface {
	return b.client(d).CoreV1().ConfigMaps(b.namespace)
}

// ours selects the tests' ConfigMaps from those of the control plane.
var ours = metav1.ListOptions{LabelSelector: "test"}

func configMap(name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"test": ""}}, Data: map[string]string{"v": value}}
}

// put writes past the proxy.
func (b *bench) put(name, value string) {
	b.Helper()
	configMaps := b.direct.CoreV1().ConfigMaps(b.namespace)
	_, err := configMaps.Update(b.Context(), configMap(name, value), metav1.UpdateOptions{})
	if err != nil {
		_, err = configMaps.Create(b.Context(), configMap(name, value), metav1.CreateOptions{})
	}
	b.must(err)
}

func (b *bench) remove(name string) {
	b.Helper()
	b.must(b.direct.CoreV1().ConfigMaps(b.namespace).Delete(b.Context(), name, metav1.DeleteOptions{}))
}

// stored gives what the API server holds, as "name=value".
func (b *bench) stored() []string {
	b.Helper()
	list, err := b.direct.CoreV1().ConfigMaps(b.namespace).List(b.Context(), ours)
	b.must(err)
	var all []string
	for i := range list.Items {
		all = append(all, describe(&list.Items[i]))
	}
	return all
}

func describe(object any) string {
	if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
		return describe(tombstone.Obj) + " (unseen)"
	}
	return object.(*corev1.ConfigMap).Name + "=" + object.(*corev1.ConfigMap).Data["v"]
}

func (b *bench) revision() int64 {
	b.Helper()
	revision, err := b.plane.Sync(b.Context())
	b.must(err)
	return revision
}

func (b *bench) inject(inject scenario.Inject) *apiproxy.Armed {
	b.revision()
	return b.faults.Arm(apiproxy.Fault{Parties: []history.Party{"controller/op"}, Inject: inject})
}

// requests gives those that were recorded, as "create configmaps a 201 lose-reply".
func (b *bench) requests() (all []string) {
	for _, entry := range b.history.Entries() {
		if r := entry.Request; r != nil {
			text := fmt.Sprint(apiproxy.Describe(r), " ", r.Code)
			if r.Fault != "" {
				text += " " + r.Fault
			}
			all = append(all, text)
		}
	}
	return all
}

func (b *bench) want(what string, got []string, want ...string) {
	b.Helper()
	if !slices.Equal(got, want) {
		b.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (b *bench) eventually(what string, holds func() bool) {
	b.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("still waiting for %s; the requests were %q", what, b.requests())
		}
	}
}

// observer is a real informer of the ConfigMaps in all namespaces.
type observer struct {
	*bench
	informer cache.SharedIndexInformer
	stop     func()

	mu     sync.Mutex
	events []string
}

func (b *bench) observe(d dialect) *observer {
	b.Helper()
	watches := func() (n int) {
		for _, entry := range b.history.Entries() {
			if r := entry.Request; r != nil && r.Verb == "watch" && r.Code == 200 {
				n++
			}
		}
		return n
	}
	before := watches()
	configMaps := b.client(d).CoreV1().ConfigMaps("")
	o := &observer{bench: b, informer: cache.NewSharedIndexInformer(cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = ours.LabelSelector
			return configMaps.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = ours.LabelSelector
			return configMaps.Watch(ctx, options)
		},
	}, d), &corev1.ConfigMap{}, 0, nil)}
	note := func(verb string, object any) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.events = append(o.events, verb+" "+describe(object))
	}
	handler, err := o.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { note("add", object) },
		UpdateFunc: func(_, object any) { note("update", object) },
		DeleteFunc: func(object any) { note("delete", object) },
	})
	b.must(err)
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() { o.informer.RunWithContext(ctx) })
	o.stop = func() {
		cancel()
		running.Wait()
	}
	b.Cleanup(o.stop)
	b.eventually("the informer's watch", func() bool { return handler.HasSynced() && watches() > before })
	return o
}

func (o *observer) seen() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.events)
}

func (o *observer) awaitEvents(want ...string) {
	o.Helper()
	o.eventually(fmt.Sprint(want), func() bool { return len(o.seen()) >= len(want) })
	o.want("events", o.seen(), want...)
}

func (o *observer) cached() (all []string) {
	for _, object := range o.informer.GetStore().List() {
		all = append(all, describe(object))
	}
	slices.Sort(all)
	return all
}

func (o *observer) awaitCurrent() {
	o.Helper()
	stored := o.stored()
	o.eventually(fmt.Sprint("a cache of ", stored), func() bool { return slices.Equal(o.cached(), stored) })
}
