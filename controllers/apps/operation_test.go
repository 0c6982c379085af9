package apps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

func refuse(prefix string, err error) func(string, func() error) error {
	return func(what string, write func() error) error {
		if strings.HasPrefix(what, prefix) {
			return err
		}
		return write()
	}
}

func TestAWriteThatCanNeverSucceedFailsTheOperationAtOnce(t *testing.T) {
	w := chain(t)
	w.fault = refuse("create Ingress api", apierrors.NewBadRequest("the host is taken"))
	w.finish(w.submit(v1.OperationStart, "db", "api", "web"), v1.PhaseFailed, "create Ingress api: the host is taken")
	w.wantWrites("Deployment", "create db", "create api", "delete api", "delete db")
}

func TestAWriteThatKeepsFailingIsShownHoldsUpNoOtherAppAndTimesOut(t *testing.T) {
	w := newWorld(t, newApp("a"), newApp("b"))
	w.fault = refuse("create Deployment b", errors.New("over quota"))
	op := w.submit(v1.OperationStart, "a", "b")
	w.finish(op, v1.PhaseRunning, "b failed: create Deployment b: over quota")
	if got := logOf(op); !slices.Equal(got, []string{"Start a Succeeded"}) {
		t.Errorf("the log is %q", got)
	}
	w.changeOperation(op, expire)
	w.finish(op, v1.PhaseTimedOut, "over quota")
	if w.get("b", new(corev1.ConfigMap)) {
		t.Error("the ConfigMap of b is left")
	}
}

func TestAPanicOverOneAppIsAnErrorThatIsRetried(t *testing.T) {
	w := chain(t)
	w.fault = func(what string, write func() error) error {
		if what == "create Service db" {
			panic("a bug")
		}
		return write()
	}
	op := w.submit(v1.OperationStart, "db")
	w.finish(op, v1.PhaseRunning, "panic: a bug")
	w.fault = nil
	w.finish(op, v1.PhaseSucceeded, "")
}

func TestAnUndoThatCannotFinishEndsWhenItsTimeIsUp(t *testing.T) {
	w := chain(t)
	w.changeApp("api", func(spec *v1.AppSpec) { spec.Image = "broken" })
	op := w.submit(v1.OperationStart, "db", "api")
	w.finish(op, v1.PhaseRunning, "api is not ready")
	w.fault = refuse("delete ConfigMap api", errors.New("no"))
	w.changeOperation(op, expire)
	w.finish(op, v1.PhaseRunning, "Undo, wave 2 of 2: api failed")

	w.handler.options.undoTimeout = time.Nanosecond
	w.finish(op, v1.PhaseTimedOut, "not all could be undone")
	if w.get("db", new(appsv1.Deployment)) || w.get("db", new(corev1.ConfigMap)) {
		t.Error("the wave after the one that was stuck was not cleared")
	}
}

func TestAFailedStartPutsAnAppThatWasRunningBackAsItWas(t *testing.T) {
	w := chain(t)
	w.start("db")
	w.changeApp("db", func(spec *v1.AppSpec) { spec.Image = "broken" })
	op := w.submit(v1.OperationStart, "db")
	w.finish(op, v1.PhaseRunning, "db is not ready")
	w.changeOperation(op, expire)
	w.finish(op, v1.PhaseTimedOut, "")
	w.wantWrites("Deployment", "update db", "update db")
	w.wantWrites("Service")
}

func TestAFailedRestartKeepsTheAppsThatCameBack(t *testing.T) {
	w := chain(t)
	w.start("db", "api")
	w.changeApp("api", func(spec *v1.AppSpec) { spec.Image = "broken" })
	op := w.submit(v1.OperationRestart, "db", "api")
	w.finish(op, v1.PhaseRunning, "api is not ready")
	w.changeOperation(op, expire)
	w.finish(op, v1.PhaseTimedOut, "")
	w.wantWrites("Deployment", "delete api", "delete db", "create db", "create api", "delete api")
}

func TestAnAppOrADependencyThatIsDeletedMeanwhileFailsTheOperation(t *testing.T) {
	for name, message := range map[string]string{"api": "App api has been deleted", "db": "api depends on App db, which does not exist"} {
		w := chain(t)
		op := w.submit(v1.OperationStart, "api")
		w.finish(op, v1.PhaseRunning, "api waits for App db")
		w.must(w.server.Delete(t.Context(), newApp(name)))
		w.finish(op, v1.PhaseFailed, message)
	}
}

func TestASpecThatChangesInMidRollOutPassesTheGateAgain(t *testing.T) {
	w := newWorld(t, newApp("db"), newApp("web"))
	w.changeApp("web", func(spec *v1.AppSpec) { spec.Image = "broken" })
	op := w.submit(v1.OperationStart, "web")
	w.finish(op, v1.PhaseRunning, "web is not ready")
	w.changeApp("web", func(spec *v1.AppSpec) { spec.Image, spec.DependsOn = "good:2", []v1.Dependency{appDependency("db")} })
	w.finish(op, v1.PhaseRunning, "web waits for App db")
	w.wantWrites("Deployment", "create web")
	w.start("db")
	w.finish(op, v1.PhaseSucceeded, "")
}

func TestASpecThatChangesBeforeASuccessorWritesItPassesTheGateAgain(t *testing.T) {
	w := newWorld(t, newApp("db"), newApp("web"))
	w.fault = refuse("create ConfigMap web", errors.New("no"))
	op := w.submit(v1.OperationStart, "web")
	w.finish(op, v1.PhaseRunning, "web failed")
	w.fault = nil
	w.changeApp("web", func(spec *v1.AppSpec) { spec.DependsOn = []v1.Dependency{appDependency("db")} })
	w.finish(op, v1.PhaseRunning, "web waits for App db")
	w.wantWrites("Deployment")
}

// Every request takes a second of fake time, so the time counts those in series.
func TestADependentIsCreatedSevenRequestsAfterItsDependencyIsReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := chain(t)
		item := look(operationKind, namespace, w.submit(v1.OperationStart, "db", "api").Name)
		_, err := w.handler.Handle(t.Context(), item)
		w.must(err)
		w.rollOut()

		began, took := time.Now(), time.Duration(0)
		w.handler.live = interceptor.NewClient(interceptor.NewClient(w.server, w.faulty()), interceptor.Funcs{
			Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object, _ ...client.GetOption) error {
				time.Sleep(time.Second)
				return c.Get(ctx, key, o)
			},
		})
		w.fault = func(what string, write func() error) error {
			if time.Sleep(time.Second); what == "create Deployment api" {
				took = time.Since(began)
			}
			return write()
		}
		_, err = w.handler.Handle(t.Context(), item)
		if w.must(err); took != 7*time.Second {
			t.Errorf("it takes %v requests in series", took.Seconds())
		}
	})
}

func TestAQuotaThatRefusesToCreateAnObjectWhichExistsHoldsNothingUp(t *testing.T) {
	w := chain(t)
	w.start("db")
	w.must(w.server.Delete(t.Context(), &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"}}))
	w.fault = refuse("create Service", apierrors.NewForbidden(corev1.Resource("services"), "db", errors.New("over quota")))
	w.finish(w.submit(v1.OperationStart, "db"), v1.PhaseSucceeded, "")
	w.wantWrites("Deployment", "create db")
}

func TestScaleDoesNotWaitForAChangeThatItCannotApply(t *testing.T) {
	w := chain(t)
	w.start("db", "api")
	w.changeApp("db", func(spec *v1.AppSpec) { spec.Image, spec.Replicas = "good:2", new(int32(2)) })
	w.changeApp("api", func(spec *v1.AppSpec) { spec.Replicas = new(int32(0)) })
	w.finish(w.submit(v1.OperationScale, "db", "api"), v1.PhaseSucceeded, "")
	w.wantWrites("Deployment", "update db", "update api")
	w.finish(w.submit(v1.OperationStart, "web", "api"), v1.PhaseRunning, "api waits for App db")
}

func TestScaleDoesNotWaitForAnEvictedPodToGo(t *testing.T) {
	w := chain(t)
	w.start("db")
	w.must(w.server.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "evicted", Labels: selector("db")},
		Status:     corev1.PodStatus{Phase: corev1.PodFailed},
	}))
	w.changeApp("db", func(spec *v1.AppSpec) { spec.Replicas = new(int32(0)) })
	w.finish(w.submit(v1.OperationScale, "db"), v1.PhaseSucceeded, "")
}

func TestAClusterCountsOnlyWhenItIsAvailableAtItsPresentGeneration(t *testing.T) {
	app := newApp("api")
	app.Spec.DependsOn = []v1.Dependency{{Kind: v1.DependencyMySQLCluster, Name: "db"}}
	w, cluster := newWorld(t, app), &v1.MySQLCluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"}}
	w.must(w.server.Create(t.Context(), cluster))
	op := w.submit(v1.OperationStart, "api")
	report := func(status metav1.ConditionStatus, behind int64) {
		// In this world, any update makes a new generation.
		cluster.Status.Conditions = []metav1.Condition{{Type: v1.ConditionAvailable, Status: status, ObservedGeneration: cluster.Generation + 1 - behind}}
		w.must(w.server.Update(t.Context(), cluster))
	}
	w.finish(op, v1.PhaseRunning, "api waits for MySQLCluster db")
	report(metav1.ConditionFalse, 0)
	w.finish(op, v1.PhaseRunning, "api waits for MySQLCluster db")
	report(metav1.ConditionTrue, 1)
	w.finish(op, v1.PhaseRunning, "api waits for MySQLCluster db")
	report(metav1.ConditionTrue, 0)
	w.finish(op, v1.PhaseSucceeded, "")
}

func TestOperationsOfOneSecondGoInTheOrderOfTheirCreation(t *testing.T) {
	w := chain(t)
	var ops []*v1.AppOperation
	// Enough of them that the resource versions get another digit.
	for range 12 {
		ops = append(ops, w.submit(v1.OperationApplyConfig, "db"))
	}
	for i, op := range slices.Backward(ops[1:]) {
		w.finish(op, v1.PhasePending, ops[i].Name)
	}
	for _, op := range ops {
		w.finish(op, v1.PhaseSucceeded, "")
	}
}

func TestTheLogAndTheMessageAreBounded(t *testing.T) {
	var apps []*v1.App
	var names []string
	name := func(i int) string { return fmt.Sprintf("%s-%03d", strings.Repeat("x", 48), i) }
	for i := range 2 * maxLogEntries {
		apps, names = append(apps, newApp(name(i))), append(names, name(i))
	}
	w := newWorld(t, apps...)
	op := w.submit(v1.OperationApplyConfig, names...)
	w.finish(op, v1.PhaseSucceeded, "")
	if log := op.Status.Log; len(log) != maxLogEntries || log[len(log)-1].App != names[len(names)-1] {
		t.Errorf("the log is not the last %d entries: %q", maxLogEntries, logOf(op))
	}

	for i := range names {
		w.changeApp(name(i), func(spec *v1.AppSpec) { spec.DependsOn = []v1.Dependency{appDependency(name((i + 1) % len(names)))} })
	}
	op = w.submit(v1.OperationStart, names...)
	if w.finish(op, v1.PhaseFailed, "dependency cycle"); len(op.Status.Message) > maxMessage+len("...") {
		t.Errorf("the message has %d bytes", len(op.Status.Message))
	}
}

func TestWhatOthersAddToAnObjectSurvivesAnUpgrade(t *testing.T) {
	w := chain(t)
	w.start("db")
	var d appsv1.Deployment
	w.get("db", &d)
	d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, corev1.Container{Name: "sidecar"})
	d.Spec.Template.Spec.Containers[0].Args = []string{"--verbose"}
	w.must(w.server.Update(t.Context(), &d))

	w.changeApp("db", func(spec *v1.AppSpec) { spec.Image = "good:2" })
	w.finish(w.submit(v1.OperationUpgrade, "db"), v1.PhaseSucceeded, "")
	w.get("db", &d)
	if c := d.Spec.Template.Spec.Containers; len(c) != 2 || c[0].Image != "good:2" || len(c[0].Args) != 1 {
		t.Errorf("the containers are %v", c)
	}
}
