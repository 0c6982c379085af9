package step

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// bootTime is how long a node is down unless the step says otherwise.
const bootTime = time.Second

func runLose(ctx context.Context, env *Env, s *Step, lose *scenario.Lose) error {
	tenant := env.Parties.tenant
	return hitNodes(ctx, env, s, func(name string, f *fault) error {
		f.undo = func(ctx context.Context) error { return tenant.Reconnect(ctx, name) }
		if err := tenant.Lose(ctx, name); err != nil {
			return err
		}
		env.Faults.endAfter(f, lose.For)
		return nil
	})
}

func runReboot(ctx context.Context, env *Env, s *Step, reboot *scenario.Reboot) error {
	return switchOff(ctx, env, s, reboot.Down, reboot.StayDown, env.Parties.tenant.ShutDown)
}

// switchOff takes a step's nodes down together, and has them boot once all have been down for long enough.
func switchOff(ctx context.Context, env *Env, s *Step, down time.Duration, stayDown bool, off func(context.Context, ...string) error) error {
	var names []string
	err := hitNodes(ctx, env, s, func(name string, f *fault) error {
		names = append(names, name)
		f.undo = func(ctx context.Context) error { return env.Parties.tenant.Boot(ctx, name) }
		return nil
	})
	if err != nil {
		return err
	}
	if err := off(ctx, names...); err != nil || stayDown {
		return err
	}
	for _, f := range env.Faults.faultsOf(s) {
		env.Faults.endAfter(f, cmp.Or(down, bootTime))
	}
	return nil
}

// startNodes is `start` for nodes that are down.
func startNodes(ctx context.Context, env *Env, target scenario.Target) error {
	names, err := env.Parties.nodes(ctx, target)
	if err != nil {
		return err
	}
	_, err = env.Faults.endWhere(ctx, func(f *fault) bool {
		return f.state == scenario.KeptDown && slices.ContainsFunc(names, func(name string) bool {
			return slices.Contains(f.record.Parties, history.NodeParty(name))
		})
	})
	return err
}

// hitNodes gives each node of a step's target a fault of its own.
func hitNodes(ctx context.Context, env *Env, s *Step, hit func(name string, f *fault) error) error {
	names, err := env.Parties.nodes(ctx, *s.Traits().Target)
	if err != nil {
		return err
	}
	for _, name := range names {
		party := history.NodeParty(name)
		f, err := env.beginFault(s, s.Verb, s.Verb+" "+party.String(), []history.Party{party})
		if err != nil {
			return err
		}
		occupied, drainable := env.Parties.tenant.Occupied(name)
		if f.fired = hasHit; !occupied || !drainable && s.Traits().Keeps == scenario.KeptCordoned {
			f.fired = func() (bool, error) { return feltOnEmptyNode(env.Objects.history.Entries(), f), nil }
			f.whyNot = because(party.String() + " had no pod for it to hit, none was made meanwhile, and no controller reads nodes")
		}
		env.Faults.impose(f, "")
		if err := hit(name, f); err != nil {
			return err
		}
	}
	return nil
}

// feltOnEmptyNode reports whether a pod had to be placed while a fault lasted, or a controller had asked for nodes by its end.
func feltOnEmptyNode(entries []history.Entry, f *fault) bool {
	for i, entry := range entries {
		switch change, request := entry.Change, entry.Request; {
		case entry.Fault != nil && entry.Fault.ID == f.record.ID && entry.Fault.Phase == history.Ended:
			return false
		case request != nil && request.Resource == "nodes" && request.Party != history.Commands:
			return true
		case i >= f.seq && change != nil && change.Kind == "Pod" && change.Type == history.Created && !check.IsFixture(change):
			return true
		}
	}
	return false
}

// isNodes reports whether a reference is to Nodes.
func (ps *Parties) isNodes(ref scenario.Ref) bool {
	if !ref.IsObject() {
		return false
	}
	kind, err := ps.objects.kinds.Resolve(ref.Kind)
	return err == nil && kind.Group == "" && kind.Kind == "Node"
}

// nodes returns the names of the nodes that a target chooses, or that the pods which it chooses are on.
// It binds what the target chooses.
func (ps *Parties) nodes(ctx context.Context, target scenario.Target) ([]string, error) {
	if !ps.objects.isolated {
		return nil, invalidf("this run shares its nodes; set `isolation: cluster`")
	}
	if ps.isNodes(target.Ref) {
		return ps.chooseNodes(target)
	}
	parties, pods, err := ps.targets(ctx, target)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, object := range pods {
		var pod corev1.Pod
		if err := object.Decode(&pod); err != nil {
			return nil, err
		}
		if pod.Spec.NodeName != "" && !hasFinished(object) {
			names = append(names, pod.Spec.NodeName)
		}
	}
	existing := ps.tenant.Nodes(labels.Everything())
	if names = slices.DeleteFunc(existing, func(name string) bool { return !slices.Contains(names, name) }); len(names) == 0 {
		return nil, fmt.Errorf("%s %w on any node", history.JoinParties(parties, ", "), node.ErrNotRunning)
	}
	return names, nil
}

// chooseNodes picks nodes that have pods before any that has none.
func (ps *Parties) chooseNodes(target scenario.Target) ([]string, error) {
	var random *rand.Rand
	if target.Pick > 0 {
		random = rand.New(rand.NewPCG(ps.random.Uint64(), 0))
	}
	selector, err := labels.Parse(target.Ref.Labels)
	if err != nil {
		return nil, invalidf("invalid label selector %q: %w", target.Ref.Labels, err)
	}
	// A bare kind would leave out the harness's own objects, which nodes are.
	names := slices.DeleteFunc(ps.tenant.Nodes(selector), func(name string) bool { return target.Ref.Name != "" && name != target.Ref.Name })
	switch {
	case len(names) == 0:
		return nil, &nothingChosen{ref: target.Ref}
	case target.Pick > len(names):
		return nil, fmt.Errorf("cannot pick %d of %d: %w", target.Pick, len(names), &nothingChosen{ref: target.Ref})
	case target.Pick > 0:
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		var occupied, empty []string
		for _, name := range names {
			if has, _ := ps.tenant.Occupied(name); has {
				occupied = append(occupied, name)
			} else {
				empty = append(empty, name)
			}
		}
		names = slices.Sorted(slices.Values(slices.Concat(occupied, empty)[:target.Pick]))
	}
	var objects []*check.Object
	for _, name := range names {
		chosen, err := ps.objects.choose(scenario.Ref{Kind: target.Ref.Kind, Name: name})
		if err != nil {
			return nil, err
		}
		objects = append(objects, chosen...)
	}
	return names, ps.objects.bind(target.Binding, objects)
}
