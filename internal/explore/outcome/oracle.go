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

	// random holds the fields whose values differ between clean runs, and randomKeys
	// the maps and lists whose keys do.
	random     map[classField]Reason
	randomKeys map[classField]bool
	// stragglers holds, for a field at a checkpoint, the one baseline in which it stayed as it was.
	stragglers map[fieldAt]int

	mu sync.RWMutex
	// seenWithoutFault counts, by id, the differences that have shown without a fault, and chance holds those that did so too often.
	seenWithoutFault map[string]int
	chance           map[string]bool
	// agreed counts, by checkpoint, the later runs that came to it without a fault and without a difference.
	agreed map[int]int
}

type fieldAt struct {
	classField
	checkpoint int
}

func newOracle(words vocabulary) *Oracle {
	return &Oracle{
		words: words, written: map[class]bool{}, random: map[classField]Reason{}, randomKeys: map[classField]bool{}, stragglers: map[fieldAt]int{},
		seenWithoutFault: map[string]int{}, chance: map[string]bool{}, agreed: map[int]int{},
	}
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
	oracle := newOracle(learnVocabulary(ends))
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
			oracle.learnRandom(checkpoint, periodic)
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
func (oracle *Oracle) learnRandom(checkpoint int, periodic map[Field]bool) {
	states := oracle.checkpoints[checkpoint]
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
			here := classField{c, at}
			if periodic[Field{c.kind, at}] {
				oracle.random[here] = Periodic
			} else if slices.ContainsFunc(having, differs) {
				if run := oracle.straggler(here, checkpoint); run >= 0 {
					oracle.stragglers[fieldAt{here, checkpoint}] = run
				} else {
					oracle.random[here] = Random
				}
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

// straggler returns the one baseline in which a field of a spec has kept its value from the checkpoint before, while all the
// others have moved on to one value, or else -1. That is no matter of chance: a race in the controller has struck without a fault.
func (oracle *Oracle) straggler(f classField, checkpoint int) int {
	states := oracle.checkpoints[checkpoint]
	if !strings.HasPrefix(f.path, "spec.") || len(states) < 3 || incidental(f.class.resource.Group, f.path) != "" {
		return -1
	}
	runs := map[string][]int{}
	for run, s := range states {
		value := strings.Join(valuesOf(s.classes[f.class], f.path), " ")
		runs[value] = append(runs[value], run)
	}
	for value, having := range runs {
		before := valuesOf(oracle.checkpoints[checkpoint-1][having[0]].classes[f.class], f.path)
		if len(runs) == 2 && len(having) == 1 && len(before) > 0 && strings.Join(before, " ") == value {
			return having[0]
		}
	}
	return -1
}

// Disagreements says where the baselines differ in a way that may be a race.
func (oracle *Oracle) Disagreements() []string {
	var behind []string
	for f := range oracle.stragglers {
		behind = append(behind, fmt.Sprintf("in one of them %s %s stayed as it was", f.class, f.path))
	}
	slices.Sort(behind)
	return append(oracle.unstableCounts(), slices.Compact(behind)...)
}

// unstableCounts names the objects of which the baselines do not have the same number.
func (oracle *Oracle) unstableCounts() (texts []string) {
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

// NoteAgreement counts a run that has come to a checkpoint without a fault, and in the baselines' state.
func (oracle *Oracle) NoteAgreement(checkpoint int) {
	oracle.mu.Lock()
	defer oracle.mu.Unlock()
	oracle.agreed[checkpoint]++
}

// NoteWithoutFault counts differences that showed without a fault. One is left to chance only once it has shown
// twice, and in a quarter of such runs: a rarer one may be the very bug that a fault makes certain.
func (oracle *Oracle) NoteWithoutFault(differences []Difference) {
	oracle.mu.Lock()
	defer oracle.mu.Unlock()
	for _, d := range differences {
		oracle.seenWithoutFault[d.id]++
		if seen := oracle.seenWithoutFault[d.id]; seen >= 2 && 3*seen >= len(oracle.checkpoints[0])+oracle.agreed[d.checkpoint] {
			oracle.chance[d.id] = true
		}
	}
}

// IsChance reports whether a difference has shown without a fault so often that it is no longer reported.
func (oracle *Oracle) IsChance(d Difference) bool {
	oracle.mu.RLock()
	defer oracle.mu.RUnlock()
	return oracle.chance[d.id]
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
