package dispatch_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/controllers/dispatch"
)

func TestMain(m *testing.M) {
	klog.SetLoggerWithOptions(logr.Discard(), klog.ContextualLogger(true))
	goleak.VerifyTestMain(m)
}

var podKind = corev1.SchemeGroupVersion.WithKind("Pod")

func pod(operation dispatch.Operation, name string) dispatch.Item {
	return dispatch.Item{Operation: operation, GroupVersionKind: podKind, Namespace: "default", Name: name}
}

// handler accepts the items whose names have its prefix.
type handler struct {
	prefix string
	handle func(context.Context, dispatch.Item) (time.Duration, error)
}

func (h handler) Accepts(item dispatch.Item) bool { return strings.HasPrefix(item.Name, h.prefix) }

func (h handler) Handle(ctx context.Context, item dispatch.Item) (time.Duration, error) {
	return h.handle(ctx, item)
}

// journal records what happens, in order.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) add(line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
}

func (j *journal) handler(prefix, signature string) handler {
	return handler{prefix, func(_ context.Context, item dispatch.Item) (time.Duration, error) {
		j.add(signature + string(item.Operation) + " " + item.Name)
		return 0, nil
	}}
}

// want checks the lines since the last call, once all is quiet.
func (j *journal) want(t *testing.T, lines ...string) {
	t.Helper()
	synctest.Wait()
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Equal(j.lines, lines) {
		t.Fatalf("got %q, want %q", j.lines, lines)
	}
	j.lines = nil
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

// start runs d until the test ends, or until the returned function, which waits for it, is called.
func start(t *testing.T, d *dispatch.Dispatcher) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- d.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(t, <-done)
	})
	t.Cleanup(stop)
	return stop
}

func nothing(context.Context) error { return nil }

func TestDuplicateNilAndLateRegistrationsAreErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, informer := dispatch.New("test", dispatch.Options{}), newServer().informer()
		registerAll := func(name string) []error {
			return []error{
				d.RegisterHook(name, nothing),
				d.RegisterStarter(name, nothing),
				d.RegisterHandler(name, handler{}),
				d.RegisterInformer(dispatch.Source{Kind: corev1.SchemeGroupVersion.WithKind(name), Informer: informer}),
			}
		}
		must(t, registerAll("First")...)
		must(t, d.RegisterStarter("informer", running(informer)))
		for _, err := range registerAll("First") {
			wantError(t, err, "registered already")
		}
		for _, err := range []error{
			d.RegisterHook("Nil", nil), d.RegisterStarter("Nil", nil), d.RegisterHandler("Nil", nil),
			d.RegisterInformer(dispatch.Source{Kind: podKind}),
		} {
			wantError(t, err, "it is nil")
		}
		wantError(t, d.RegisterInformer(dispatch.Source{Informer: informer}), "may not be empty")

		start(t, d)
		synctest.Wait()
		for _, err := range append(registerAll("Late"), d.Run(t.Context())) {
			wantError(t, err, "already started")
		}
	})
}

func TestHooksComeBeforeStartersAndAFullCacheBeforeWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, j, server := dispatch.New("test", dispatch.Options{}), new(journal), newServer("listed")
		server.listTakes = time.Minute
		informer := server.informer()
		hook := func(name string) error {
			return d.RegisterHook(name, func(context.Context) error {
				time.Sleep(time.Second)
				j.add(name)
				return nil
			})
		}
		must(t,
			d.RegisterHandler("all", j.handler("", "")),
			d.RegisterStarter("informer", func(ctx context.Context) error {
				j.add("starter")
				return running(informer)(ctx)
			}),
			d.RegisterInformer(dispatch.Source{Kind: podKind, Informer: informer}),
			hook("first hook"), hook("second hook"))
		d.Enqueue(pod(dispatch.Update, "early"))
		d.Enqueue(pod(dispatch.Update, "early"))

		start(t, d)
		time.Sleep(time.Minute)
		j.want(t, "first hook", "second hook", "starter")
		time.Sleep(3 * time.Second)
		j.want(t, "update early", "add listed")
	})
}

var failures = map[string]func() error{
	"error": func() error { return errors.New("broken") },
	"panic": func() error { panic("broken") },
}

func TestAFailingHookStopsTheStart(t *testing.T) {
	for name, fail := range failures {
		t.Run(name, func(t *testing.T) {
			unreached := func(context.Context) error {
				t.Error("the start went on")
				return nil
			}
			d := dispatch.New("test", dispatch.Options{})
			must(t, d.RegisterHook("bad", func(context.Context) error { return fail() }),
				d.RegisterHook("next", unreached), d.RegisterStarter("starter", unreached))
			err := d.Run(t.Context())
			wantError(t, err, "hook bad: ")
			wantError(t, err, "broken")
		})
	}
}

func TestAFailingStarterStopsTheDispatcher(t *testing.T) {
	for name, fail := range failures {
		t.Run(name, func(t *testing.T) {
			d := dispatch.New("test", dispatch.Options{})
			must(t, d.RegisterInformer(dispatch.Source{Kind: podKind, Informer: newServer().informer()}),
				d.RegisterStarter("bad", func(context.Context) error { return fail() }))
			wantError(t, d.Run(t.Context()), "starter bad: ")
		})
	}
}

func TestRunWaitsForHandlersAndStartersAndBeginsNoMoreWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, j := dispatch.New("test", dispatch.Options{}), new(journal)
		linger := func(ctx context.Context, name string, d time.Duration) {
			<-ctx.Done()
			time.Sleep(d)
			j.add(name)
		}
		must(t,
			d.RegisterStarter("slow", func(ctx context.Context) error {
				linger(ctx, "starter", time.Hour)
				return ctx.Err()
			}),
			d.RegisterHandler("slow", handler{handle: func(ctx context.Context, item dispatch.Item) (time.Duration, error) {
				linger(ctx, item.Name, time.Minute)
				return 0, nil
			}}))
		d.Enqueue(pod(dispatch.Add, "in hand"))
		d.Enqueue(pod(dispatch.Add, "waiting"))
		stop := start(t, d)
		synctest.Wait()
		stop()
		j.want(t, "in hand", "starter")
	})
}
