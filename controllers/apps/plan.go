package apps

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// planWaves sorts a batch into waves, each by name, such that all that an app
// depends on within the batch, even through apps outside it, is in an earlier
// wave. It visits each app and each dependency once.
//
// It fails if an app of the batch, or an App on which one depends, is not among
// apps, and if the dependencies lead into a cycle.
func planWaves(apps []v1.App, batch []string) ([][]string, error) {
	g := graph{apps: apps, nodes: make([]node, len(apps)), index: make(map[string]int32, len(apps))}
	for i := range apps {
		g.index[apps[i].Name] = int32(i)
	}
	for _, name := range batch {
		i, exists := g.index[name]
		if !exists {
			return nil, fmt.Errorf("%s does not exist", describe(appDependency(name)))
		}
		g.nodes[i].inBatch = true
	}

	var sizes []int32
	for i := range g.nodes {
		if n := &g.nodes[i]; n.inBatch {
			if err := g.visit(int32(i)); err != nil {
				return nil, err
			}
			for int(n.wave) >= len(sizes) {
				sizes = append(sizes, 0)
			}
			sizes[n.wave]++
		}
	}
	return g.waves(sizes, len(batch)), nil
}

type graph struct {
	apps []v1.App
	// nodes and apps have the same order.
	nodes []node
	index map[string]int32
}

type node struct {
	// wave is the earliest that the dependencies seen so far allow.
	wave int32
	// next is the dependency to follow next, and caller the node that led here.
	next, caller           int32
	inBatch, entered, left bool
}

// visit searches depth first. The path is kept in the nodes, as a chain may be very long.
func (g *graph) visit(root int32) error {
	g.nodes[root].entered = true
	for at := root; !g.nodes[root].left; {
		n, dependencies := &g.nodes[at], g.apps[at].Spec.DependsOn
		if int(n.next) == len(dependencies) {
			n.left = true
			if at != root {
				g.nodes[n.caller].follow(n)
				at = n.caller
			}
			continue
		}
		dependency := dependencies[n.next]
		n.next++
		if dependency.Kind == v1.DependencyMySQLCluster {
			continue
		}
		switch to, exists := g.index[dependency.Name]; {
		case !exists && n.inBatch:
			return missingDependency(g.apps[at].Name, dependency)
		case !exists:
		case g.nodes[to].left:
			n.follow(&g.nodes[to])
		case g.nodes[to].entered:
			return g.cycle(to, at)
		default:
			g.nodes[to].entered, g.nodes[to].caller = true, at
			at = to
		}
	}
	return nil
}

// follow puts n after a dependency. One outside the batch takes up no wave.
func (n *node) follow(dependency *node) {
	if dependency.inBatch {
		n.wave = max(n.wave, dependency.wave+1)
	} else {
		n.wave = max(n.wave, dependency.wave)
	}
}

func (g *graph) waves(sizes []int32, total int) [][]string {
	waves, names := make([][]string, len(sizes)), make([]string, total)
	for i, size := range sizes {
		waves[i], names = names[:0:size], names[size:]
	}
	for i, n := range g.nodes {
		if n.inBatch {
			waves[n.wave] = append(waves[n.wave], g.apps[i].Name)
		}
	}
	// The API server lists by name, and sorting what is sorted takes linear time.
	for _, wave := range waves {
		slices.Sort(wave)
	}
	return waves
}

// cycle names the path from first to last and back, beginning at its least name.
func (g *graph) cycle(first, last int32) error {
	path := []string{g.apps[last].Name}
	for at := last; at != first; {
		at = g.nodes[at].caller
		path = append(path, g.apps[at].Name)
	}
	slices.Reverse(path)
	least := slices.Index(path, slices.Min(path))
	return fmt.Errorf("dependency cycle: %s", strings.Join(slices.Concat(path[least:], path[:least+1]), " -> "))
}

func missingDependency(app string, dependency v1.Dependency) error {
	return fmt.Errorf("%s depends on %s, which does not exist", app, describe(dependency))
}

func appDependency(name string) v1.Dependency {
	return v1.Dependency{Kind: v1.DependencyApp, Name: name}
}

func describe(dependency v1.Dependency) string {
	if dependency.Kind == v1.DependencyMySQLCluster {
		return "MySQLCluster " + dependency.Name
	}
	return "App " + dependency.Name
}
