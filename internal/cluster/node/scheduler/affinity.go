package scheduler

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
)

func affinity(pod *corev1.Pod) corev1.Affinity {
	return ptr.Deref(pod.Spec.Affinity, corev1.Affinity{})
}

func requiredAntiAffinity(pod *corev1.Pod) []corev1.PodAffinityTerm {
	return ptr.Deref(affinity(pod).PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
}

func selector(s *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

// matcher tells which pods a term of the given pod's is about. A namespace is
// known by its name label alone.
func matcher(owner *corev1.Pod, term corev1.PodAffinityTerm) func(*corev1.Pod) bool {
	pods, namespaces := selector(term.LabelSelector), selector(term.NamespaceSelector)
	if len(term.Namespaces) == 0 && term.NamespaceSelector == nil {
		term.Namespaces = []string{owner.Namespace}
	}
	return func(pod *corev1.Pod) bool {
		return pods.Matches(labels.Set(pod.Labels)) &&
			(slices.Contains(term.Namespaces, pod.Namespace) || namespaces.Matches(labels.Set{corev1.LabelMetadataName: pod.Namespace}))
	}
}

// census counts some of the placed pods by the value of a topology label.
type census struct {
	key    string
	counts map[string]int
}

func (c *Cluster) census(key string, counted func(*corev1.Pod) bool) census {
	counts := map[string]int{}
	for _, p := range c.pods {
		if domain, ok := c.domain(p.node, key); ok && counted(p.pod) {
			counts[domain]++
		}
	}
	return census{key, counts}
}

func (s census) near(node *corev1.Node) int {
	if domain, ok := node.Labels[s.key]; ok {
		return s.counts[domain]
	}
	return 0
}

// attracted is required pod affinity: one pod must match all the terms.
func (c *Cluster) attracted(pod *corev1.Pod) filter {
	terms := ptr.Deref(affinity(pod).PodAffinity, corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	var matchers []func(*corev1.Pod) bool
	for _, term := range terms {
		matchers = append(matchers, matcher(pod, term))
	}
	matchesAll := func(other *corev1.Pod) bool {
		return !slices.ContainsFunc(matchers, func(matches func(*corev1.Pod) bool) bool { return !matches(other) })
	}
	// The first of a group of pods that want each other's company may go anywhere.
	first := matchesAll(pod)
	var wanted []census
	for _, term := range terms {
		s := c.census(term.TopologyKey, matchesAll)
		wanted, first = append(wanted, s), first && len(s.counts) == 0
	}
	return func(node *corev1.Node) string {
		for _, s := range wanted {
			if _, labelled := node.Labels[s.key]; !labelled || !first && s.near(node) == 0 {
				return "node(s) didn't match pod affinity rules"
			}
		}
		return ""
	}
}

// repelled is required pod anti-affinity, the pod's own and that of the others.
func (c *Cluster) repelled(pod *corev1.Pod) filter {
	var own, others []census
	for _, term := range requiredAntiAffinity(pod) {
		own = append(own, c.census(term.TopologyKey, matcher(pod, term)))
	}
	for _, p := range c.aloof {
		for _, term := range requiredAntiAffinity(p.pod) {
			if domain, ok := c.domain(p.node, term.TopologyKey); ok && matcher(p.pod, term)(pod) {
				others = append(others, census{term.TopologyKey, map[string]int{domain: 1}})
			}
		}
	}
	return func(node *corev1.Node) string {
		near := func(s census) bool { return s.near(node) > 0 }
		switch {
		case slices.ContainsFunc(own, near):
			return "node(s) didn't match pod anti-affinity rules"
		case slices.ContainsFunc(others, near):
			return "node(s) didn't satisfy existing pods anti-affinity rules"
		}
		return ""
	}
}

func (c *Cluster) spreadCensus(pod *corev1.Pod, constraint corev1.TopologySpreadConstraint) (s census, self bool) {
	chosen := selector(constraint.LabelSelector)
	counted := func(other *corev1.Pod) bool {
		differs := func(key string) bool {
			value, ok := pod.Labels[key]
			return ok && other.Labels[key] != value
		}
		return other.Namespace == pod.Namespace && other.DeletionTimestamp == nil &&
			chosen.Matches(labels.Set(other.Labels)) && !slices.ContainsFunc(constraint.MatchLabelKeys, differs)
	}
	return c.census(constraint.TopologyKey, counted), counted(pod)
}

// spread is the topology spread constraints that forbid scheduling.
func (c *Cluster) spread(pod *corev1.Pod) filter {
	type limit struct {
		census
		most int
	}
	var limits []limit
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		s, self := c.spreadCensus(pod, constraint)
		most := c.leastIn(s, pod, constraint) + int(constraint.MaxSkew)
		if self {
			most--
		}
		limits = append(limits, limit{s, most})
	}
	return func(node *corev1.Node) string {
		for _, l := range limits {
			if _, labelled := node.Labels[l.key]; !labelled {
				return "node(s) didn't match pod topology spread constraints (missing required label)"
			}
			if l.near(node) > l.most {
				return "node(s) didn't match pod topology spread constraints"
			}
		}
		return ""
	}
}

// leastIn gives the count of the emptiest domain that a constraint considers.
func (c *Cluster) leastIn(s census, pod *corev1.Pod, constraint corev1.TopologySpreadConstraint) int {
	byAffinity := ptr.Deref(constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor
	byTaints := ptr.Deref(constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
	unselected, tainted := selected(pod), tolerated(pod)
	least, domains := math.MaxInt, map[string]bool{}
	for _, node := range c.nodes {
		domain, labelled := node.Labels[s.key]
		if !labelled || byAffinity && unselected(node) != "" || byTaints && tainted(node) != "" {
			continue
		}
		least, domains[domain] = min(least, s.counts[domain]), true
	}
	if len(domains) < int(ptr.Deref(constraint.MinDomains, 1)) {
		return 0
	}
	return least
}

// preference sums the weights of what the pod would like but does not require.
func (c *Cluster) preference(pod *corev1.Pod) func(*corev1.Node) int {
	type pull struct {
		census
		weight int
	}
	var pulls []pull
	add := func(sign int, terms []corev1.WeightedPodAffinityTerm) {
		for _, t := range terms {
			pulls = append(pulls, pull{c.census(t.PodAffinityTerm.TopologyKey, matcher(pod, t.PodAffinityTerm)), sign * int(t.Weight)})
		}
	}
	a := affinity(pod)
	add(1, ptr.Deref(a.PodAffinity, corev1.PodAffinity{}).PreferredDuringSchedulingIgnoredDuringExecution)
	add(-1, ptr.Deref(a.PodAntiAffinity, corev1.PodAntiAffinity{}).PreferredDuringSchedulingIgnoredDuringExecution)
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		s, _ := c.spreadCensus(pod, constraint)
		pulls = append(pulls, pull{s, -1})
	}
	terms, err := nodeaffinity.NewPreferredSchedulingTerms(ptr.Deref(a.NodeAffinity, corev1.NodeAffinity{}).PreferredDuringSchedulingIgnoredDuringExecution)
	return func(node *corev1.Node) int {
		score := 0
		if err == nil {
			score = int(terms.Score(node))
		}
		for _, p := range pulls {
			score += p.weight * p.near(node)
		}
		return score
	}
}
