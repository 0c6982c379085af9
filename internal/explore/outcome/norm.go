package outcome

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Norm is what a scenario's clean runs come to at each checkpoint. It is safe for concurrent use.
type Norm struct {
	words vocabulary
	// touched holds the derived classes that a controller writes to, and so answers for.
	touched map[class]bool
	// points holds each checkpoint's state in each baseline.
	points [][]state
	links  [][]link

	mu sync.RWMutex
	// chance holds the fields whose values differ between clean runs, and open
	// the maps and lists whose keys do.
	chance, open map[spot]bool
	// sightings counts, by id, the differences that have shown without a fault.
	sightings map[string]int
}

// spot is a field of a class.
type spot struct {
	class class
	path  string
}

// state is a snapshot with its objects sorted into classes.
type state struct {
	*Snapshot
	classes map[class][]*object
}

// Learn makes a norm of clean runs, each of which is its snapshots: one from
// before the first step, then one for each checkpoint. The ticking fields are
// those that change while nothing else does.
func Learn(baselines [][]*Snapshot, ticking map[Field]bool) *Norm {
	var ends []*Snapshot
	for _, snapshots := range baselines {
		ends = append(ends, snapshots[len(snapshots)-1])
	}
	n := &Norm{words: learnVocabulary(ends), touched: map[class]bool{}, chance: map[spot]bool{}, open: map[spot]bool{}, sightings: map[string]int{}}
	for _, snapshot := range slices.Concat(baselines...) {
		for _, o := range snapshot.objects {
			if c := n.words.classOf(o); o.derived && c.fixed() && snapshot.pastOf(o).writer != "" {
				n.touched[c] = true
			}
		}
	}
	for point := range baselines[0] {
		var states []state
		for _, snapshots := range baselines {
			states = append(states, n.sort(snapshots[point]))
		}
		n.points, n.links = append(n.points, states), append(n.links, learnLinks(states))
		// The run has not come to rest before its first step.
		if point > 0 {
			n.learnChance(states, ticking)
		}
	}
	return n
}

func (n *Norm) sort(snapshot *Snapshot) state {
	s := state{Snapshot: snapshot, classes: map[class][]*object{}}
	for _, o := range snapshot.objects {
		if c := n.words.classOf(o); !o.derived || n.touched[c] {
			s.classes[c] = append(s.classes[c], o)
		}
	}
	return s
}

// learnChance holds for every checkpoint what it sees at one, since a field with
// few values may well be alike in all the baselines at another.
func (n *Norm) learnChance(states []state, ticking map[Field]bool) {
	for _, c := range classesOf(states...) {
		having := slices.DeleteFunc(slices.Clone(states), func(s state) bool { return len(s.classes[c]) == 0 })
		// holders counts the baselines that have each field, map and element.
		holders := map[string]int{}
		for _, s := range having {
			for part := range partsOf(pathsOf(c, s)) {
				holders[part]++
			}
		}
		for at, p := range pathsOf(c, having...) {
			first := slices.Compact(valuesOf(having[0].classes[c], at))
			differs := func(s state) bool { return !slices.Equal(first, slices.Compact(valuesOf(s.classes[c], at))) }
			if ticking[Field{c.kind, at}] || slices.ContainsFunc(having, differs) {
				n.chance[spot{c, at}] = true
			}
			for i := range p {
				if holders[p[:i+1].String()] < len(having) {
					n.open[spot{c, p[:i].String()}] = true
					break
				}
			}
		}
	}
}

// Unsteady names the objects of which the baselines do not have the same number.
func (n *Norm) Unsteady() (texts []string) {
	for _, states := range n.points[1:] {
		for _, c := range classesOf(states...) {
			least, most := spread(states, func(s state) int { return len(s.classes[c]) })
			if text := fmt.Sprintf("they have %d to %d of %s", least, most, c); least != most && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// Excuse notes differences that showed without a fault. A field's is chance from
// then on. An object's must show twice, since it may be a rare case of the very
// bug that a fault makes common.
func (n *Norm) Excuse(differences []Difference) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, d := range differences {
		n.sightings[d.id]++
	}
}

func classesOf(states ...state) []class {
	all := map[class]bool{}
	for _, s := range states {
		for c := range s.classes {
			all[c] = true
		}
	}
	return slices.SortedFunc(maps.Keys(all), class.compare)
}

// pathsOf gives the fields that any object of a class has, but for those that name it.
func pathsOf(c class, states ...state) map[string]path {
	paths := map[string]path{}
	for _, s := range states {
		for _, o := range s.classes[c] {
			for at, f := range o.fields {
				paths[at] = f.path
			}
		}
	}
	maps.DeleteFunc(paths, func(at string, _ path) bool {
		return at == "metadata.name" || at == "metadata.generateName" || at == "metadata.uid"
	})
	return paths
}

// partsOf gives the paths and all that lead to them.
func partsOf(paths map[string]path) map[string]bool {
	parts := map[string]bool{}
	for _, p := range paths {
		for i := len(p); i > 0 && !parts[p[:i].String()]; i-- {
			parts[p[:i].String()] = true
		}
	}
	return parts
}

// valuesOf gives a field's values in those of the objects that have it, sorted.
func valuesOf(objects []*object, at string) (values []string) {
	for _, o := range objects {
		if f, has := o.fields[at]; has {
			values = append(values, f.value)
		}
	}
	slices.SortFunc(values, strings.Compare)
	return values
}

// only returns the one object of a class, or nil.
func (s state) only(c class) *object {
	if len(s.classes[c]) != 1 {
		return nil
	}
	return s.classes[c][0]
}

// spread gives the least and the most that something counts in the states.
func spread[T any](states []T, count func(T) int) (least, most int) {
	counts := make([]int, len(states))
	for i, s := range states {
		counts[i] = count(s)
	}
	return slices.Min(counts), slices.Max(counts)
}
