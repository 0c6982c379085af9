package simtest

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/sim"
)

// T is what [New] needs of a test. *testing.T, *testing.B and ginkgo.GinkgoT() have it.
type T interface {
	Helper()
	Cleanup(func())
	Context() context.Context
	Failed() bool
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Env is a [sim.Env] whose steps end the test when they fail.
type Env struct {
	t   T
	env *sim.Env
	// reported is set once a step has failed the test, which Stop would only repeat.
	reported atomic.Bool
}

// New starts an environment in a namespace of its own on a shared control plane,
// unless it says `isolation: cluster`. It stops when the test ends, and fails the
// test if an invariant was broken or a fault never fired.
func New(t T, options sim.Options) *Env {
	t.Helper()
	options.Shared = true
	env, err := sim.Start(t.Context(), options)
	if err != nil {
		t.Fatalf("\n%v", report.Inert(err.Error()))
	}
	e := &Env{t: t, env: env}
	t.Cleanup(func() {
		t.Helper()
		switch result := env.Result(); {
		case result.Verdict != sim.Pass && !e.reported.Load():
			t.Errorf("\n%v", result)
		case result.Verdict == sim.Pass && len(result.Warnings) > 0 && !t.Failed():
			t.Logf("\n%v", result)
		}
	})
	return e
}

// Config is [sim.Env.Config].
func (e *Env) Config() *rest.Config { return e.env.Config() }

// Client is [sim.Env.Client], with the test's namespace for objects that name none.
func (e *Env) Client() client.Client {
	return client.NewNamespacedClient(e.env.Client(), e.Namespace())
}

// Namespace is the test's own.
func (e *Env) Namespace() string { return e.env.Namespace() }

// Do runs one step, or a list of them, written as in a scenario file.
func (e *Env) Do(steps string) {
	e.t.Helper()
	e.must(e.env.Do(steps))
}

// Apply is the step `apply` for typed or unstructured objects.
func (e *Env) Apply(objects ...client.Object) {
	e.t.Helper()
	e.must(e.env.Apply(objects...))
}

// Inject is the step `inject`.
func (e *Env) Inject(fault sim.Fault) {
	e.t.Helper()
	e.must(e.env.Inject(fault))
}

// Object returns a function for Gomega's Eventually and Consistently, which gives
// the object that a reference such as "widget/a" chooses at the time.
func (e *Env) Object(reference string) func() (*unstructured.Unstructured, error) {
	return func() (*unstructured.Unstructured, error) { return e.env.Get(reference) }
}

func (e *Env) must(err error) {
	e.t.Helper()
	if err != nil {
		e.reported.Store(true)
		e.t.Fatalf("\n%v", report.Inert(err.Error()))
	}
}
