package step

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
)

// Plane is the control plane, as far as steps wait for it.
type Plane interface {
	// Sync and Flush return once the history has caught up with etcd, and give its revision.
	Sync(ctx context.Context) (int64, error)
	Flush(ctx context.Context) (int64, error)
}

// Objects is a run's objects and their history as its steps see them, with what
// earlier steps have bound and marked.
type Objects struct {
	namespace string
	// isolated says that the run has the control plane to itself.
	isolated  bool
	plane     Plane
	kinds     *kinds.Catalog
	history   *history.Log
	apiFaults *apiproxy.Faults
	monitor   *Monitor
	installed *installed
	// resync is the controllers' longest timer, once they have started.
	resync time.Duration

	view    *view
	context check.Context
	origin  point
	marks   map[string]point
}

// Get returns a copy of the one object that a reference chooses, as of the last CatchUp.
func (o *Objects) Get(ref scenario.Ref) (*unstructured.Unstructured, error) {
	objects, err := o.choose(ref)
	if err != nil {
		return nil, err
	}
	if len(objects) > 1 {
		return nil, fmt.Errorf("%s chooses %d objects, not one", ref, len(objects))
	}
	return objects[0].Unstructured()
}

// defaultWithin is how long a step waits unless it says otherwise.
const defaultWithin = 30 * time.Second

// scope is what a step's expressions see.
func (o *Objects) scope() expr.Scope {
	scope := o.context.Scope
	scope.World = o.view.state.World()
	return scope
}

// within is how long a step waits: what it says, or else a default that allows
// for the controllers' longest timer.
func (o *Objects) within(written time.Duration) time.Duration {
	return cmp.Or(written, defaultWithin+o.resync)
}

// choose returns what a reference chooses now, which must be something.
func (o *Objects) choose(ref scenario.Ref) ([]*check.Object, error) {
	objects, err := o.view.state.Choose(ref)
	if err == nil && len(objects) == 0 {
		return nil, &nothingChosen{ref: ref}
	}
	return objects, err
}

type nothingChosen struct{ ref scenario.Ref }

func (e *nothingChosen) Error() string { return fmt.Sprintf("there is no %s", e.ref) }

// bind keeps what a step chose under the names that it gives.
func (o *Objects) bind(binding scenario.Binding, objects []*check.Object) error {
	if binding == (scenario.Binding{}) {
		return nil
	}
	if binding.As != "" && len(objects) != 1 {
		names := make([]string, len(objects))
		for i, object := range objects {
			names[i] = object.Name
		}
		return fmt.Errorf("as: %s needs one object, and the step chose %d [%s]; asList takes any number", binding.As, len(objects), strings.Join(names, " "))
	}
	contents, err := check.Contents(objects)
	if err != nil {
		return err
	}
	if binding.As != "" {
		o.context.Scope = o.context.Scope.With(binding.As, contents[0])
	}
	if binding.AsList != "" {
		o.context.Scope = o.context.Scope.With(binding.AsList, contents)
	}
	return o.monitor.rejudge(o.context)
}

// disturb records the revision that `changed` counts from, and the step's own writes.
func (o *Objects) disturb(revision int64, own ...int64) error {
	o.context.Disturbed, o.context.Own = revision, own
	return o.monitor.rejudge(o.context)
}

// AwaitRequests lets the history catch up with the requests whose changes it may
// hold already. One that a frozen API server or webhook keeps waiting has made none.
func (o *Objects) AwaitRequests(ctx context.Context) {
	const limit = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_ = o.apiFaults.AwaitForwarded(ctx)
}
