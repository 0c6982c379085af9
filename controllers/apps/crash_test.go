package apps

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

func chain(t *testing.T) *world {
	return newWorld(t, newApp("db"), newApp("api", "db"), newApp("web", "api"))
}

// atEachWrite runs a case once for a crash just before, and once just after, each write that it makes once it has armed the crash.
func atEachWrite(t *testing.T, least int, run func(w *world, arm func())) {
	for _, when := range []string{"before", "after"} {
		nth, fired := 0, true
		for fired && !t.Failed() {
			nth, fired = nth+1, false
			t.Run(fmt.Sprintf("%s write %d", when, nth), func(t *testing.T) {
				w, seen := chain(t), 0
				crash := func(_ string, write func() error) error {
					if seen++; seen < nth {
						return write()
					}
					if fired = true; seen == nth && when == "after" {
						w.must(write())
					}
					return errCrashed
				}
				run(w, func() { w.fault = crash })
			})
		}
		if nth < least {
			t.Errorf("there were only %d writes to crash at", nth)
		}
	}
}

func logOf(op *v1.AppOperation) (lines []string) {
	for _, entry := range op.Status.Log {
		lines = append(lines, fmt.Sprint(entry.Step, " ", entry.App, " ", entry.Outcome))
	}
	return lines
}

func TestARestartThatCrashesAtAnyWriteRestartsEachAppOnce(t *testing.T) {
	atEachWrite(t, 30, func(w *world, arm func()) {
		w.start("web", "api", "db")
		arm()
		op := w.submit(v1.OperationRestart, "api", "web", "db")
		w.finish(op, v1.PhaseSucceeded, "3 apps in 3 waves")
		for _, kind := range []string{"Deployment", "ConfigMap", "Service", "Ingress"} {
			w.wantWrites(kind, "delete web", "delete api", "delete db", "create db", "create api", "create web")
		}
		want := []string{"Stop web Succeeded", "Stop api Succeeded", "Stop db Succeeded", "Start db Succeeded", "Start api Succeeded", "Start web Succeeded"}
		if got := logOf(op); !slices.Equal(got, want) {
			w.t.Errorf("the log is %q", got)
		}
		var events corev1.EventList
		w.must(w.server.List(w.t.Context(), &events))
		var told []string
		for _, event := range events.Items {
			if event.InvolvedObject.UID == op.UID {
				told = append(told, event.Reason)
			}
		}
		if slices.Sort(told); !slices.Equal(told, []string{"Running", "Succeeded"}) {
			w.t.Errorf("the events are %q", told)
		}
	})
}

func expire(spec *v1.AppOperationSpec) { spec.Timeout = &metav1.Duration{Duration: time.Nanosecond} }

func TestAFailingStartThatCrashesAtAnyWriteLeavesNothing(t *testing.T) {
	atEachWrite(t, 20, func(w *world, arm func()) {
		w.changeApp("api", func(spec *v1.AppSpec) { spec.Image = "broken" })
		arm()
		op := w.submit(v1.OperationStart, "api", "web", "db")
		w.finish(op, v1.PhaseRunning, "api is not ready")
		w.changeOperation(op, expire)
		w.finish(op, v1.PhaseTimedOut, "api is not ready")
		for _, kind := range []string{"Deployment", "ConfigMap", "Service", "Ingress"} {
			w.wantWrites(kind, "create db", "create api", "delete api", "delete db")
		}
	})
}

func TestAFailingUpgradeThatCrashesAtAnyWriteGoesBack(t *testing.T) {
	atEachWrite(t, 10, func(w *world, arm func()) {
		w.start("web", "api", "db")
		for name, image := range map[string]string{"db": "good:2", "api": "broken", "web": "good:2"} {
			w.changeApp(name, func(spec *v1.AppSpec) { spec.Image = image })
		}
		arm()
		op := w.submit(v1.OperationUpgrade, "api", "web", "db")
		w.finish(op, v1.PhaseRunning, "api is not ready")
		w.changeOperation(op, expire)
		w.finish(op, v1.PhaseTimedOut, "api is not ready")
		w.wantWrites("Deployment", "update db", "update api", "update api")
		for name, want := range map[string]string{"db": "good:2", "api": "good:1", "web": "good:1"} {
			var d appsv1.Deployment
			if w.get(name, &d); d.Spec.Template.Spec.Containers[0].Image != want {
				w.t.Errorf("%s runs %s, want %s", name, d.Spec.Template.Spec.Containers[0].Image, want)
			}
		}
	})
}
