package explore

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario/secret"
)

// exploredScenario is a scenario that is being explored, with what its baselines have shown.
type exploredScenario struct {
	batch.Job
	pool    *runner.Pool
	options runner.RunOptions
	masks   check.Masks
	// resync is the longest timer of its controllers, and patience includes it.
	resync, patience time.Duration
	stages           []stage
	// lulls holds, by stage, the longest silence after its steps that was not yet the end of the controller's work.
	lulls map[int]time.Duration
	crds  []*apiextensionsv1.CustomResourceDefinition

	// secrets are those that the scenario and its baselines have.
	secrets secret.Set

	oracle   *outcome.Oracle
	periodic map[outcome.Field]bool
	// took is the longest that each step took, and busy the least that each stage kept the cluster busy.
	took, busy []time.Duration
	// transient holds the steps that wait for a state which the run only passes through.
	transient map[int]bool
	// alike holds, by checkpoint, the earlier ones that have its state.
	alike map[int][]int
	// pace is the longest silence in the middle of a stage that every baseline has.
	pace       time.Duration
	complaints complaints
	// panics is set if a controller does so without a fault.
	panics bool
	// restless is set once a run without a fault has failed to `settle`.
	restless atomic.Bool
	// watchers holds the clients that open watches.
	watchers map[string]bool
	// spell gives a resource as `when` takes it.
	spell func(schema.GroupResource) string
	// usual holds the writes that the baselines make.
	usual map[usualWrite]bool

	// leftOut holds the omissions of the trials, and paired the pairings that have been planned.
	leftOut, paired sync.Map
}

// omission is one thing that was let pass.
type omission struct{ why, what string }

func (s *exploredScenario) leaveOut(why, what string) { s.leftOut.Store(omission{why, what}, nil) }

func (s *exploredScenario) leaveOutAll(excuses []outcome.Excuse) {
	for _, excuse := range excuses {
		s.leaveOut(string(excuse.Why), excuse.What)
	}
}

// steadyAfter is how long a run is quiet before its state after a stage counts as steady.
func (s *exploredScenario) steadyAfter(stage int) time.Duration {
	return baselineQuiet + max(s.resync, s.lulls[stage])
}

// restQuiet is the same after something that no baseline has done.
func (s *exploredScenario) restQuiet() time.Duration { return baselineQuiet + max(s.resync, s.pace) }

// watchedFor is how long some baseline was quiet at each checkpoint.
func (s *exploredScenario) watchedFor(stage int) time.Duration {
	return max(s.steadyAfter(stage), min(linger, s.patience))
}

func (s *exploredScenario) definesResource(resource schema.GroupResource) bool {
	return slices.ContainsFunc(s.crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Name == resource.String() })
}

// defines returns the scenario's CRD for a kind, or nil.
func (s *exploredScenario) defines(kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	for _, crd := range s.crds {
		if crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind {
			return crd
		}
	}
	return nil
}

func newExploredScenario(b *batch.Batch, job batch.Job, patience time.Duration) *exploredScenario {
	s := &exploredScenario{
		Job: job, pool: b.Pool, options: runner.RunOptions{Name: job.Name, Seed: job.Seed, MySQL: b.MySQL, Funcs: b.Funcs},
		masks: check.NewMasks(job.Scenario.Masks...), stages: cut(job.Scenario.Steps), lulls: map[int]time.Duration{}, complaints: complaints{}, crds: b.Pool.CRDs(job.Scenario),
	}
	for _, controller := range job.Scenario.Controllers {
		s.resync = max(s.resync, controller.Spec.Preview().Resync)
	}
	s.patience = patience + s.resync
	return s
}
