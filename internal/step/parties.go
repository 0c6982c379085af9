package step

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Parties finds whom a reference stands for, and the processes behind them.
type Parties struct {
	objects   *Objects
	tenant    *node.Tenant
	apiServer *controlplane.APIServer
	random    *rand.Rand
	// hasControllers is set once the controllers have started.
	hasControllers bool
}

// targets returns the parties that a fault hits and, if they are pods, binds and returns those in the same order.
func (ps *Parties) targets(ctx context.Context, target scenario.Target) ([]history.Party, []*check.Object, error) {
	// A pick takes one number from the run whatever it finds, or else timing would shift every later choice.
	var random *rand.Rand
	if target.Pick > 0 {
		random = rand.New(rand.NewPCG(ps.random.Uint64(), 0))
	}
	parties, pods, err := ps.resolve(ctx, target.Ref)
	if err != nil {
		return nil, nil, err
	}
	// If all have finished, it is for the fault to say so.
	if running := slices.DeleteFunc(slices.Clone(pods), hasFinished); len(running) > 0 {
		parties, pods = ps.podParties(running), running
	}
	if target.Pick > len(parties) {
		return nil, nil, fmt.Errorf("cannot pick %d of %d: %w", target.Pick, len(parties), &nothingChosen{ref: target.Ref})
	}
	if target.Pick > 0 {
		random.Shuffle(len(parties), func(i, j int) { parties[i], parties[j] = parties[j], parties[i] })
		parties = slices.Sorted(slices.Values(parties[:target.Pick]))
	}
	if len(pods) > 0 {
		pods = slices.DeleteFunc(pods, func(pod *check.Object) bool { return !slices.Contains(parties, ps.podParty(pod)) })
		parties = ps.podParties(pods)
	}
	return parties, pods, ps.objects.bind(target.Binding, pods)
}

func hasFinished(object *check.Object) bool {
	var pod corev1.Pod
	return object.Decode(&pod) == nil && check.IsFinished(&pod)
}

// resolve returns whom a reference stands for, and the pods if they are pods.
func (ps *Parties) resolve(ctx context.Context, ref scenario.Ref) ([]history.Party, []*check.Object, error) {
	switch ref.Kind {
	case scenario.KindTraffic, scenario.KindAPIServer:
		return []history.Party{history.Party(ref.Kind)}, nil, nil
	case scenario.KindController:
		parties, err := ps.controllers().Resolve(ctx, ref)
		return parties, nil, err
	}
	pods, err := ps.pods(ref)
	return ps.podParties(pods), pods, err
}

func (ps *Parties) podParties(pods []*check.Object) []history.Party {
	var parties []history.Party
	for _, pod := range pods {
		parties = append(parties, ps.podParty(pod))
	}
	return parties
}

// pods returns the pods that a reference chooses, or that the selector of a
// Service or a workload that it chooses does.
func (ps *Parties) pods(ref scenario.Ref) ([]*check.Object, error) {
	objects, err := ps.objects.choose(ref)
	if err != nil || objects[0].Kind == "Pod" {
		return objects, err
	}
	var pods []*check.Object
	for _, object := range objects {
		selector, err := check.PodSelector(object)
		if err != nil {
			return nil, invalidf("%w", err)
		}
		selected, err := ps.objects.choose(scenario.Ref{Kind: "pod", Labels: selector, Namespace: ref.Namespace})
		if err != nil {
			return nil, err
		}
		pods = append(pods, slices.DeleteFunc(selected, func(pod *check.Object) bool { return slices.Contains(pods, pod) })...)
	}
	return pods, nil
}

func (ps *Parties) podParty(pod *check.Object) history.Party {
	return history.PodParty(ps.podName(pod.Key))
}

func (ps *Parties) podName(pod history.Key) string { return PodName(ps.objects.namespace, pod) }

// PodName is the name by which the node knows a pod, to the run that has the given namespace.
func PodName(namespace string, pod history.Key) string {
	if pod.Namespace == namespace {
		return pod.Name
	}
	return pod.Namespace + "/" + pod.Name
}
