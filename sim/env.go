package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/inline"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// Env is a scenario whose steps come from Go. As in a file, the first step that
// fails decides the run: every later one returns the same error.
type Env struct {
	harness  *harness
	scenario *scenario.Scenario
	run      *runner.Run
	config   *rest.Config
	client   client.Client

	finish     func() runner.Result
	concluding sync.Once
	result     Result
}

// Config reaches the API server with every right. No API fault affects it, so a
// controller that is to have faults belongs in [Options.Funcs].
func (e *Env) Config() *rest.Config { return rest.CopyConfig(e.config) }

// Client uses Config and client-go's scheme.Scheme, to which the caller adds its own types.
func (e *Env) Client() client.Client { return e.client }

// Namespace is the one that steps work in: "default", unless [Options.Shared] is set.
func (e *Env) Namespace() string { return e.run.Namespace() }

// Kubeconfig returns the path of a kubeconfig for programs such as kubectl.
func (e *Env) Kubeconfig() (string, error) { return e.run.Kubeconfig() }

// DialContext connects over TCP to the address of a pod or a Service, such as
// "10.96.0.7:80". On the network `namespaces` it is the test's only way there. It
// suits an [net/http.Transport].
func (e *Env) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil || network != "tcp" && network != "tcp4" {
		return nil, fmt.Errorf("dial %s %s: want tcp, and the IP address and port of a pod or a Service", network, address)
	}
	return e.run.Dial(ctx, parsed)
}

// Do runs one step, or a list of them, written as in a scenario file. The tabs
// that indent a Go string are taken off, and errors name the line of the Go file.
func (e *Env) Do(steps string) error {
	parsed, err := scenario.ParseSteps([]byte(inline.Dedent(steps)), inline.Caller())
	if err != nil {
		return err
	}
	return e.do(parsed...)
}

// Apply is the step `apply` for typed or unstructured objects.
func (e *Env) Apply(objects ...client.Object) error {
	at := inline.Caller()
	apply := &scenario.Apply{}
	for _, object := range objects {
		kind, err := e.client.GroupVersionKindFor(object)
		if err != nil {
			return at.Errorf("%w", err)
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return at.Errorf("%w", err)
		}
		converted := (&unstructured.Unstructured{Object: content}).DeepCopy()
		converted.SetGroupVersionKind(kind)
		apply.Objects = append(apply.Objects, manifest.Object{Unstructured: converted, Position: at})
	}
	if len(objects) == 0 {
		return at.Errorf("there is nothing to apply")
	}
	return e.do(scenario.Step{Position: at, Verb: "apply", Action: scenario.Fixed[scenario.Action](apply, at)})
}

// Inject is the step `inject`.
func (e *Env) Inject(fault Fault) error {
	step, err := json.Marshal(fault.step())
	if err != nil {
		return err
	}
	return e.Do(string(step))
}

// Get returns the one object that a reference such as "widget/a" chooses now.
func (e *Env) Get(reference string) (*unstructured.Unstructured, error) {
	ref, err := scenario.ParseRef(reference)
	if err != nil {
		return nil, err
	}
	return e.run.Get(ref)
}

func (e *Env) do(steps ...scenario.Step) error {
	e.scenario.NoteSecrets(steps...)
	for _, step := range steps {
		if e.run.Do(step) != nil {
			// Only Stop ends a run that has not failed.
			return cmp.Or(e.conclude(e.run.SoFar).Err(), step.Position.Errorf("the environment has been stopped"))
		}
	}
	return nil
}

// Stop judges what is judged at the end, such as whether each fault has fired,
// and removes everything. It returns nil if the run passed, and may be called again.
func (e *Env) Stop() error { return e.Result().Err() }

// Result stops the environment, and says how its run ended.
func (e *Env) Result() Result {
	finished := e.finish()
	return e.conclude(func() runner.Result { return finished })
}

// conclude gives the same result from the moment when the run is decided.
func (e *Env) conclude(outcome func() runner.Result) Result {
	e.concluding.Do(func() {
		raw := outcome()
		raw.Replay = goTestReplay(raw.Seed)
		e.result = e.harness.conclude(batch.Job{Scenario: e.scenario}, raw)
	})
	return e.result
}
