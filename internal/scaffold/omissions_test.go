package scaffold

import (
	"fmt"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/history/logbook"
)

func TestASampleWithoutPodsThatNeverGetsItsPhaseIsDead(t *testing.T) {
	columns := []apiextensionsv1.CustomResourceColumnDefinition{
		{Type: "string", JSONPath: ".status.phase"}, {Type: "string", JSONPath: ".status.primary"}, {Type: "string", JSONPath: ".spec.state"},
	}
	for field, want := range map[string]outcome{"image": dead, "phase": up} {
		object := map[string]any{"status": map[string]any{field: "Running"}}
		if got := (scene{present: true, hasStatus: true, statements: omissionsOf(object, columns)}).outcome(); got != want {
			t.Errorf("with only status.%s the outcome is %d, want %d", field, got, want)
		}
	}
}

func TestTheOperatorsLastErrorIsFoundInEachFormOfLog(t *testing.T) {
	for _, line := range []string{
		`{"level":"error","msg":"Reconciler error","error":"no such \"thing\"","stacktrace":"x"}`,
		`ERROR Reconciler error {"name": "a", "error": "no such \"thing\""}`,
		`E0101 controller.go:1] "Reconciler error" err="no such \"thing\""`,
	} {
		logs := new(logbook.Book)
		fmt.Fprintf(logs.Writer("controller/operator/0"), "err=\"earlier\"\n%s\nall is well\n", line)
		fmt.Fprintln(logs.Writer("pod/a/main"), `err="the pod's"`)
		if got := lastError(logs); got != `no such \"thing\"` {
			t.Errorf("got %q from %s", got, line)
		}
	}
}
