package outcome

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Oracle knows what a scenario's clean runs come to at each checkpoint. It is safe for concurrent use.
type Oracle struct {
	words vocabulary
	// written holds the derived classes that a controller writes to, and so answers for.
	written map[class]bool
	// checkpoints holds each checkpoint's state in each baseline.
	checkpoints [][]state
	links       [][]link

	mu sync.RWMutex
	// random holds the fields whose values differ between clean runs, and randomKeys
	// the maps and lists whose keys do.
	random, randomKeys map[classField]bool
	// seenWithoutFault counts, by id, the differences that have shown without a fault.
	seenWithoutFault map[string]int
}

// classField is a field of a class.
type classField struct {
	class class
	path  string
}

// state is a snapshot with its objects sorted into classes.
type state struct {
	*Snapshot
	classes map[class][]*object
}

// Learn makes an oracle of clean runs, each of which is its snapshots: one from
// before the first step, then one for each checkpoint. The periodic fields are
// those that change while nothing else does.
func Learn(baselines [][]*Snapshot, periodic map[Field]bool) *Oracle {
	var ends []*Snapshot
	for _, snapshots := range baselines {
		ends = append(ends, snapshots[len(snapshots)-1])
	}
	oracle := &Oracle{words: learnVocabulary(ends), written: map[class]bool{}, random: map[classField]bool{}, randomKeys: map[classField]bool{}, seenWithoutFault: map[string]int{}}
	for _, snapshot := range slices.Concat(baselines...) {
		for _, o := range snapshot.objects {
			if c := oracle.words.classOf(o); o.derived && c.fixed() && snapshot.historyOf(o).writer != "" {
				oracle.written[c] = true
			}
		}
	}
	for checkpoint := range baselines[0] {
		var states []state
		for _, snapshots := range baselines {
			states = append(states, oracle.sort(snapshots[checkpoint]))
		}
		oracle.checkpoints, oracle.links = append(oracle.checkpoints, states), append(oracle.links, learnLinks(states))
		// The run is not in a steady state before its first step.
		if checkpoint > 0 {
			oracle.learnRandom(states, periodic)
		}
	}
	return oracle
}

func (oracle *Oracle) sort(snapshot *Snapshot) state {
	s := state{Snapshot: snapshot, classes: map[class][]*object{}}
	for _, o := range snapshot.objects {
		if c := oracle.words.classOf(o); !o.derived || oracle.written[c] {
			s.classes[c] = append(s.classes[c], o)
		}
	}
	return s
}

// learnRandom holds for every checkpoint what it sees at one, since a field with
// few values may well be alike in all the baselines at another.
func (oracle *Oracle) learnRandom(states []state, periodic map[Field]bool) {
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
			if periodic[Field{c.kind, at}] || slices.ContainsFunc(having, differs) {
				oracle.random[classField{c, at}] = true
			}
			for i := range p {
				if holders[p[:i+1].String()] < len(having) {
					oracle.randomKeys[classField{c, p[:i].String()}] = true
					break
				}
			}
		}
	}
}

// UnstableCounts names the objects of which the baselines do not have the same number.
func (oracle *Oracle) UnstableCounts() (texts []string) {
	for _, states := range oracle.checkpoints[1:] {
		for _, c := range classesOf(states...) {
			least, most := spread(states, func(s state) int { return len(s.classes[c]) })
			if text := fmt.Sprintf("they have %d to %d of %s", least, most, c); least != most && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// Ignore notes differences that showed without a fault. A field's counts as random from
// then on. An object's must show twice, since it may be a rare case of the very
// bug that a fault makes common.
func (oracle *Oracle) Ignore(differences []Difference) {
	oracle.mu.Lock()
	defer oracle.mu.Unlock()
	for _, d := range differences {
		oracle.seenWithoutFault[d.id]++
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
