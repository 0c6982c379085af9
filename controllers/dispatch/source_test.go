package dispatch_test

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/controllers/dispatch"
)

// server lists and watches pods for a real informer.
type server struct {
	listTakes time.Duration

	mu       sync.Mutex
	pods     []corev1.Pod
	watcher  *watch.RaceFreeFakeWatcher
	revision int
}

func newServer(names ...string) *server {
	s := new(server)
	for _, name := range names {
		s.pods = append(s.pods, *s.pod(name, name, ""))
	}
	return s
}

func (s *server) pod(name, uid, owner string) *corev1.Pod {
	s.revision++
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Name: name, UID: types.UID(uid), ResourceVersion: strconv.Itoa(s.revision),
		Labels: map[string]string{"owner": owner},
	}}
}

func (s *server) List(metav1.ListOptions) (runtime.Object, error) {
	time.Sleep(s.listTakes)
	s.mu.Lock()
	defer s.mu.Unlock()
	return &corev1.PodList{Items: s.pods}, nil
}

func (s *server) Watch(metav1.ListOptions) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watcher = watch.NewRaceFreeFake()
	return s.watcher, nil
}

// IsWatchListSemanticsUnSupported tells client-go to begin with a plain list.
func (*server) IsWatchListSemanticsUnSupported() bool { return true }

func (s *server) informer() cache.SharedInformer {
	return cache.NewSharedInformer(s, new(corev1.Pod), 0)
}

func (s *server) send(event watch.EventType, object runtime.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watcher.Action(event, object)
}

// skipTo expires the watch, and waits for the informer to list these pods instead.
func (s *server) skipTo(pods ...corev1.Pod) {
	s.mu.Lock()
	s.pods = pods
	s.mu.Unlock()
	s.send(watch.Error, &apierrors.NewResourceExpired("too old").ErrStatus)
	time.Sleep(time.Minute)
}

func running(informer cache.SharedInformer) func(context.Context) error {
	return func(ctx context.Context) error {
		informer.RunWithContext(ctx)
		return nil
	}
}

// follow journals the items that a source makes of the server's pods.
func follow(t *testing.T, s *server, source dispatch.Source) *journal {
	d, j, informer := dispatch.New("test", dispatch.Options{}), new(journal), s.informer()
	source.Kind, source.Informer = podKind, informer
	must(t, d.RegisterInformer(source), d.RegisterStarter("informer", running(informer)), d.RegisterHandler("all", j.handler("", "")))
	start(t, d)
	time.Sleep(time.Second)
	return j
}

func TestEachChangeBecomesAnItem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer("a")
		j := follow(t, s, dispatch.Source{})
		j.want(t, "add a")
		s.send(watch.Added, s.pod("b", "b", ""))
		s.send(watch.Modified, s.pod("a", "a", ""))
		s.send(watch.Deleted, s.pod("b", "b", ""))
		j.want(t, "add b", "update a", "delete b")
	})
}

func TestWhatHappenedBetweenTwoListsIsDelivered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer("a")
		j := follow(t, s, dispatch.Source{})
		j.want(t, "add a")
		s.skipTo(*s.pod("a", "another", ""))
		j.want(t, "delete a", "add a")
		s.skipTo()
		j.want(t, "delete a")
	})
}

// manualInformer hands out the listener that a dispatcher adds.
type manualInformer struct {
	cache.SharedInformer
	listeners chan cache.ResourceEventHandler
}

func (m manualInformer) AddEventHandler(listener cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	m.listeners <- listener
	return m.SharedInformer.AddEventHandler(listener)
}

func TestATombstoneWithNothingButAKeyIsDelivered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, j := dispatch.New("test", dispatch.Options{}), new(journal)
		informer := manualInformer{newServer().informer(), make(chan cache.ResourceEventHandler)}
		must(t, d.RegisterInformer(dispatch.Source{Kind: podKind, Informer: informer}),
			d.RegisterStarter("informer", running(informer)), d.RegisterHandler("all", j.handler("", "")))
		start(t, d)
		(<-informer.listeners).OnDelete(cache.DeletedFinalStateUnknown{Key: "default/a"})
		time.Sleep(time.Second)
		j.want(t, "delete a")
	})
}

func TestAFilterDropsChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer("a")
		j := follow(t, s, dispatch.Source{Filter: func(before, after metav1.Object) bool { return before != nil && after == nil }})
		s.send(watch.Modified, s.pod("a", "a", ""))
		j.want(t)
		s.skipTo()
		j.want(t, "delete a")
	})
}

func TestARouteIsAskedAboutBothVersionsAndAboutTombstones(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer()
		j := follow(t, s, dispatch.Source{Route: func(o metav1.Object) []dispatch.Item {
			return []dispatch.Item{pod(dispatch.Update, o.GetLabels()["owner"])}
		}})
		s.send(watch.Added, s.pod("a", "a", "old"))
		j.want(t, "update old")
		s.send(watch.Modified, s.pod("a", "a", "old"))
		j.want(t, "update old")
		s.send(watch.Modified, s.pod("a", "a", "new"))
		j.want(t, "update old", "update new")
		s.skipTo()
		j.want(t, "update new")
	})
}
