package apps

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// graphOf makes apps from lines such as "web: api db".
func graphOf(lines ...string) (apps []v1.App) {
	for _, line := range lines {
		name, dependencies, _ := strings.Cut(line, ":")
		apps = append(apps, *newApp(name, strings.Fields(dependencies)...))
	}
	return apps
}

func TestPlans(t *testing.T) {
	for name, c := range map[string]struct {
		apps        []v1.App
		batch, want string
	}{
		"diamond":                  {graphOf("top: right left", "left: base", "right: base", "base"), "top right left base", "[[base] [left right] [top]]"},
		"the longest path decides": {graphOf("a: c b", "b: c", "c"), "a b c", "[[c] [b] [a]]"},
		"names given twice":        {graphOf("a: b b", "b"), "a b a", "[[b] [a]]"},
		"through an outsider":      {graphOf("a: b", "b: c", "c"), "a c", "[[c] [a]]"},
		"outsiders take no wave":   {graphOf("a: b", "b: c", "c", "d"), "a d", "[[a d]]"},
		"a cycle out of reach":     {graphOf("a", "x: y a", "y: x"), "a", "[[a]]"},
		"an outsider's own loss":   {graphOf("a: b", "b: ghost"), "a", "[[a]]"},
		"itself":                   {graphOf("a: a"), "a", "dependency cycle: a -> a"},
		"a cycle without its tail": {graphOf("a: d", "b: c", "c: d", "d: b"), "a", "dependency cycle: b -> c -> d -> b"},
		"a missing dependency":     {graphOf("a: ghost"), "a", "a depends on App ghost, which does not exist"},
		"a missing app":            {graphOf("a"), "a ghost", "App ghost does not exist"},
	} {
		t.Run(name, func(t *testing.T) {
			waves, err := planWaves(c.apps, strings.Fields(c.batch))
			got := fmt.Sprint(waves)
			if err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

// randomGraph is acyclic but for the odd edge, and has a batch of about two thirds of its apps.
func randomGraph(random *rand.Rand) (edges map[string][]string, batch []string) {
	edges = map[string][]string{}
	order := random.Perm(1 + random.IntN(15))
	for i, n := range order {
		name := fmt.Sprint("app", n)
		edges[name] = nil
		for j, m := range order {
			if (j < i && random.IntN(4) == 0) || random.IntN(60) == 0 {
				edges[name] = append(edges[name], fmt.Sprint("app", m))
			}
		}
		if i == 0 || random.IntN(3) > 0 {
			batch = append(batch, name)
		}
	}
	return edges, batch
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// reach returns all that an app depends on, however indirectly.
func reach(edges map[string][]string, from string) []string {
	found := slices.Clone(edges[from])
	for i := 0; i < len(found); i++ {
		for _, next := range edges[found[i]] {
			if !slices.Contains(found, next) {
				found = append(found, next)
			}
		}
	}
	return found
}

func TestRandomGraphsGiveSoundWavesInAnyOrderOrARealCycle(t *testing.T) {
	graphs, orders := rand.New(rand.NewPCG(1, 1)), rand.New(rand.NewPCG(2, 2))
	cycles := 0
	const rounds = 3000
	for range rounds {
		edges, batch := randomGraph(graphs)
		plan := func() ([][]string, error) {
			var apps []v1.App
			for _, n := range orders.Perm(len(edges)) {
				name := fmt.Sprint("app", n)
				apps = append(apps, *newApp(name, shuffled(orders, edges[name])...))
			}
			return planWaves(apps, shuffled(orders, batch))
		}
		waves, err := plan()
		again, errAgain := plan()
		if diff := cmp.Diff(waves, again); diff != "" || (err == nil) != (errAgain == nil) {
			t.Fatalf("%v of %v: the order of the input matters: %v, %v\n%s", batch, edges, err, errAgain, diff)
		}
		if err != nil {
			cycles++
			checkCycle(t, edges, batch, strings.Split(strings.TrimPrefix(err.Error(), "dependency cycle: "), " -> "))
		} else {
			checkWaves(t, edges, batch, waves)
		}
	}
	if cycles < rounds/10 || cycles > rounds*9/10 {
		t.Errorf("%d of %d graphs had a cycle, so one half of the property is hardly tested", cycles, rounds)
	}
}

func checkCycle(t *testing.T, edges map[string][]string, batch, path []string) {
	t.Helper()
	reached := slices.ContainsFunc(batch, func(app string) bool { return slices.Contains(reach(edges, app), path[0]) })
	if len(path) < 2 || path[0] != path[len(path)-1] || !reached {
		t.Fatalf("%v of %v: %v is not a cycle that the batch leads to", batch, edges, path)
	}
	for i := range len(path) - 1 {
		if !slices.Contains(edges[path[i]], path[i+1]) {
			t.Fatalf("%v: %v has an edge that is not there", edges, path)
		}
	}
}

func checkWaves(t *testing.T, edges map[string][]string, batch []string, waves [][]string) {
	t.Helper()
	if all := slices.Concat(waves...); !slices.Equal(slices.Sorted(slices.Values(all)), slices.Sorted(slices.Values(batch))) {
		t.Fatalf("%v is not the batch %v", waves, batch)
	}
	waveOf := func(app string) int {
		return slices.IndexFunc(waves, func(wave []string) bool { return slices.Contains(wave, app) })
	}
	for _, app := range batch {
		latest := -1
		for _, dependency := range reach(edges, app) {
			if slices.Contains(reach(edges, dependency), dependency) {
				t.Fatalf("%v of %v: the cycle through %s went unreported", batch, edges, dependency)
			}
			latest = max(latest, waveOf(dependency))
		}
		if waveOf(app) != latest+1 {
			t.Fatalf("%v: in %v, %s is not in the wave after its last dependency", edges, waves, app)
		}
	}
}

// layered gives each of n apps that many dependencies among the hundred before
// it, or just the one before it. They are sorted by name, as the API server
// lists them, and that has nothing to do with the order of their dependencies.
func layered(n, edges int) (apps []v1.App, batch []string) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, number := range random.Perm(n) {
		batch = append(batch, fmt.Sprintf("app-%05d", number))
	}
	dependencies := map[string][]string{}
	for i := 1; i < n; i++ {
		dependencies[batch[i]] = []string{batch[i-1]}
		for j := 1; j < edges; j++ {
			dependencies[batch[i]] = append(dependencies[batch[i]], batch[i-1-random.IntN(min(i, 100))])
		}
	}
	for _, name := range slices.Sorted(slices.Values(batch)) {
		app := v1.App{}
		app.Name = strings.Clone(name)
		for _, dependency := range dependencies[name] {
			app.Spec.DependsOn = append(app.Spec.DependsOn, appDependency(strings.Clone(dependency)))
		}
		apps = append(apps, app)
	}
	return apps, batch
}

// BenchmarkPlan reports what planning costs per app and edge at 10,000 apps, over
// the same at 1,000. Each is the best of its rounds, since a longer round is more often interrupted.
func BenchmarkPlan(b *testing.B) {
	for _, edges := range []int{1, 10} {
		b.Run(fmt.Sprintf("edges=%d", edges), func(b *testing.B) {
			timer := func(n int) func() float64 {
				apps, batch := layered(n, edges)
				return func() float64 {
					began := time.Now()
					if waves, err := planWaves(apps, batch); len(waves) != n {
						b.Fatalf("%d waves: %v", len(waves), err)
					}
					return float64(time.Since(began)) / float64(n*(1+edges))
				}
			}
			timeSmall, timeLarge := timer(1000), timer(10_000)
			var small, large []float64
			for b.Loop() {
				for range 101 {
					small, large = append(small, timeSmall()), append(large, timeLarge())
				}
			}
			b.ReportMetric(slices.Min(large), "ns/app+edge")
			b.ReportMetric(slices.Min(large)/slices.Min(small), "10k/1k")
		})
	}
}
