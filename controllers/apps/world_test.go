package apps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"go.uber.org/goleak"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/uuid"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

func TestMain(m *testing.M) {
	klog.SetLoggerWithOptions(logr.Discard(), klog.ContextualLogger(true))
	goleak.VerifyTestMain(m)
}

const namespace = "shop"

func newApp(name string, dependencies ...string) *v1.App {
	app := &v1.App{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: v1.AppSpec{Release: v1.Release{
			Image: "good:1", Replicas: new(int32(1)), Workload: v1.WorkloadDeployment,
			Port: 80, Config: map[string]string{"A": "b"}, Routes: []v1.Route{{Path: "/"}},
		}},
	}
	for _, dependency := range dependencies {
		app.Spec.DependsOn = append(app.Spec.DependsOn, appDependency(dependency))
	}
	return app
}

// world is a cluster in memory that moves only when told to, so that a test can
// try every place for a fault. The scenarios use a real one. Its apps are
// Deployments without pods, which get ready unless their image is "broken".
type world struct {
	t       *testing.T
	server  client.WithWatch
	handler *operations

	mu sync.Mutex
	// fault, if set, stands between the operator and each of its writes.
	fault func(what string, write func() error) error
	// writes are those that took effect, such as "create Deployment web".
	writes []string
}

func newWorld(t *testing.T, apps ...*v1.App) *world {
	scheme, err := newScheme()
	if err != nil {
		t.Fatal(err)
	}
	builder := fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(newMapper()).WithGlobalResourceVersionCounter().
		WithObjectTracker(clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())).
		WithStatusSubresource(new(v1.App), new(v1.AppOperation))
	for _, index := range indexes {
		builder.WithIndex(index.object, index.name, index.keys)
	}
	w := &world{t: t, server: interceptor.NewClient(builder.Build(), interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.CreateOption) error {
			o.SetUID(uuid.NewUUID())
			o.SetGeneration(1)
			return c.Create(ctx, o)
		},
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.UpdateOption) error {
			o.SetGeneration(o.GetGeneration() + 1)
			return c.Update(ctx, o)
		},
	})}
	w.handler = &operations{
		live: interceptor.NewClient(w.server, w.faulty()), cached: w.server, finished: newFinishedCounter(),
		options: Options{operationTimeout: time.Hour, undoTimeout: time.Hour, recheck: time.Minute},
	}
	for _, app := range apps {
		w.must(w.server.Create(t.Context(), app))
	}
	return w
}

func (w *world) faulty() interceptor.Funcs {
	return interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.CreateOption) error {
			return w.write("create", o, func() error { return c.Create(ctx, o) })
		},
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.UpdateOption) error {
			return w.write("update", o, func() error { return c.Update(ctx, o) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.DeleteOption) error {
			return w.write("delete", o, func() error { return c.Delete(ctx, o) })
		},
		SubResourceUpdate: func(ctx context.Context, c client.Client, _ string, o client.Object, _ ...client.SubResourceUpdateOption) error {
			return w.write("update", o, func() error { return c.Status().Update(ctx, o) })
		},
		SubResourcePatch: func(ctx context.Context, c client.Client, _ string, o client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
			return w.write("patch", o, func() error { return c.Status().Patch(ctx, o, patch) })
		},
	}
}

func (w *world) write(verb string, object client.Object, send func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	what := fmt.Sprintf("%s %s %s", verb, kindOf(object), object.GetName())
	write := func() error {
		err := send()
		if err == nil {
			w.writes = append(w.writes, what)
		}
		return err
	}
	if w.fault != nil {
		return w.fault(what, write)
	}
	return write()
}

// writesOf returns the writes of one kind, without the kind's name.
func (w *world) writesOf(kind string) (writes []string) {
	for _, write := range w.writes {
		if verb, name, found := strings.Cut(write, " "+kind+" "); found {
			writes = append(writes, verb+" "+name)
		}
	}
	return writes
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) get(name string, into client.Object) bool {
	w.t.Helper()
	found, err := lookup{w.server, namespace}.get(w.t.Context(), name, into)
	w.must(err)
	return found
}

func (w *world) changeApp(name string, change func(*v1.AppSpec)) {
	app := new(v1.App)
	w.get(name, app)
	change(&app.Spec)
	w.must(w.server.Update(w.t.Context(), app))
}

func (w *world) changeOperation(op *v1.AppOperation, change func(*v1.AppOperationSpec)) {
	w.get(op.Name, op)
	change(&op.Spec)
	w.must(w.server.Update(w.t.Context(), op))
}

func (w *world) submit(kind v1.OperationType, apps ...string) *v1.AppOperation {
	op := &v1.AppOperation{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "op-"},
		Spec:       v1.AppOperationSpec{Type: kind, Apps: apps},
	}
	w.must(w.server.Create(w.t.Context(), op))
	return op
}

var errCrashed = errors.New("the operator has crashed")

// drive alternates between the operator and the cluster until neither has more
// to do, and reads the operation again. It returns the operator's last error.
func (w *world) drive(op *v1.AppOperation) (err error) {
	w.t.Helper()
	for range 1000 {
		before := len(w.writes)
		_, err = w.handler.Handle(w.t.Context(), look(operationKind, namespace, op.Name))
		crashed := errors.Is(err, errCrashed)
		if crashed {
			// The handler is its own successor, once it has forgotten what it told.
			w.fault = nil
			w.handler.told.Clear()
		}
		if moved := w.rollOut(); !moved && !crashed && len(w.writes) == before {
			w.get(op.Name, op)
			return err
		}
	}
	w.t.Fatalf("the operator never stops writing: %q", w.writes[len(w.writes)-5:])
	return nil
}

func (w *world) rollOut() (moved bool) {
	var list appsv1.DeploymentList
	w.must(w.server.List(w.t.Context(), &list))
	for _, d := range list.Items {
		if d.Status.ObservedGeneration == d.Generation {
			continue
		}
		n := *d.Spec.Replicas
		d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n}
		if d.Spec.Template.Spec.Containers[0].Image == "broken" {
			d.Status.ReadyReplicas = 0
		}
		w.must(w.server.Status().Update(w.t.Context(), &d))
		moved = true
	}
	return moved
}

// finish drives an operation, which must end in the given phase and with a message that has the text.
func (w *world) finish(op *v1.AppOperation, phase v1.Phase, text string) {
	w.t.Helper()
	if err := w.drive(op); op.Status.Phase != phase || !strings.Contains(op.Status.Message, text) {
		w.t.Fatalf("%s is %s (%s), want %s (%s); last error: %v", op.Spec.Type, op.Status.Phase, op.Status.Message, phase, text, err)
	}
}

// start starts apps, and forgets the writes that it took.
func (w *world) start(apps ...string) {
	w.t.Helper()
	w.finish(w.submit(v1.OperationStart, apps...), v1.PhaseSucceeded, "")
	w.writes = nil
}

func (w *world) wantWrites(kind string, want ...string) {
	w.t.Helper()
	if got := w.writesOf(kind); !slices.Equal(got, want) {
		w.t.Errorf("the writes of %ss are %q, want %q", kind, got, want)
	}
}
