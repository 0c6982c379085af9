package runner

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// targets returns the parties that a fault hits and, if they are pods, binds and returns those in the same order.
func (r *Run) targets(ctx context.Context, target scenario.Target) ([]history.Party, []*check.Object, error) {
	// A pick takes one number from the run whatever it finds, or else timing would shift every later choice.
	var random *rand.Rand
	if target.Pick > 0 {
		random = rand.New(rand.NewPCG(r.random.Uint64(), 0))
	}
	parties, pods, err := r.parties(ctx, target.Ref)
	if err != nil {
		return nil, nil, err
	}
	// If all have finished, it is for the fault to say so.
	if running := slices.DeleteFunc(slices.Clone(pods), hasFinished); len(running) > 0 {
		parties, pods = r.podParties(running), running
	}
	if target.Pick > len(parties) {
		return nil, nil, fmt.Errorf("cannot pick %d of %d: %w", target.Pick, len(parties), &nothingChosen{ref: target.Ref})
	}
	if target.Pick > 0 {
		random.Shuffle(len(parties), func(i, j int) { parties[i], parties[j] = parties[j], parties[i] })
		parties = slices.Sorted(slices.Values(parties[:target.Pick]))
	}
	if len(pods) > 0 {
		pods = slices.DeleteFunc(pods, func(pod *check.Object) bool { return !slices.Contains(parties, r.podParty(pod)) })
		parties = r.podParties(pods)
	}
	return parties, pods, r.bind(target.Binding, pods)
}

func hasFinished(object *check.Object) bool {
	var pod corev1.Pod
	return object.Decode(&pod) == nil && (pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed)
}

// parties returns whom a reference stands for, and the pods if they are pods.
func (r *Run) parties(ctx context.Context, ref scenario.Ref) ([]history.Party, []*check.Object, error) {
	switch ref.Kind {
	case scenario.KindTraffic, scenario.KindAPIServer:
		return []history.Party{history.Party(ref.Kind)}, nil, nil
	case scenario.KindController:
		parties, err := r.launcher.Resolve(ctx, ref)
		return parties, nil, err
	}
	pods, err := r.pods(ref)
	return r.podParties(pods), pods, err
}

func (r *Run) podParties(pods []*check.Object) []history.Party {
	var parties []history.Party
	for _, pod := range pods {
		parties = append(parties, r.podParty(pod))
	}
	return parties
}

// pods returns the pods that a reference chooses, or that the selector of a
// Service or a workload that it chooses does.
func (r *Run) pods(ref scenario.Ref) ([]*check.Object, error) {
	objects, err := r.choose(ref)
	if err != nil || objects[0].Kind == "Pod" {
		return objects, err
	}
	var pods []*check.Object
	for _, object := range objects {
		selector, err := check.PodSelector(object)
		if err != nil {
			return nil, invalidf("%w", err)
		}
		selected, err := r.choose(scenario.Ref{Kind: "pod", Labels: selector, Namespace: ref.Namespace})
		if err != nil {
			return nil, err
		}
		pods = append(pods, slices.DeleteFunc(selected, func(pod *check.Object) bool { return slices.Contains(pods, pod) })...)
	}
	return pods, nil
}

func (r *Run) podParty(pod *check.Object) history.Party { return history.PodParty(r.podName(pod.Key)) }

// podName is the name by which the node knows a pod.
func (r *Run) podName(pod history.Key) string {
	if pod.Namespace == r.namespace {
		return pod.Name
	}
	return pod.Namespace + "/" + pod.Name
}
