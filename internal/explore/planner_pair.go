package explore

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
)

// Pairs are not planned from the baselines. A write that a controller makes only because of a first
// fault is part of a recovery, which is the least tested of its code, and gets a second.

const (
	pair = "pair"
	// secondName is that of the second fault's step.
	secondName = "second-fault"
	// mostSeconds bounds the writes of one recovery that get a second fault.
	mostSeconds = 4
)

// usualWrite is a sort of write that changes something in a stage.
type usualWrite struct {
	stage                           int
	client, verb, subresource, glob string
	resource                        schema.GroupResource
}

func (w write) usual(stage int) usualWrite {
	return usualWrite{stage: stage, client: w.client, verb: w.Verb, subresource: w.Subresource, glob: w.glob, resource: resourceOf(w.Request)}
}

func usualWrites(traces []*trace) map[usualWrite]bool {
	usual := map[usualWrite]bool{}
	for _, r := range traces {
		for stage, recorded := range r.stages {
			for _, w := range recorded.writes {
				usual[w.usual(stage)] = usual[w.usual(stage)] || w.effective
			}
		}
	}
	return usual
}

var randomWord = regexp.MustCompile(`[a-z0-9]{2,}\d[a-z0-9]{2,}|\b\d[a-z0-9]{4,}|[a-z0-9]{4,}\d\b`)

// novelWrites gives the first of each sort of write that changed something after the plan's fault, and that no baseline makes in those stages.
func (t *trial) novelWrites() (novel []write) {
	now, s := t.Snapshot(), t.scenario
	r := &trace{glob: func(resource schema.GroupResource, name string) string { return s.oracle.Glob(now, resource, name) }}
	idle := map[int64]bool{}
	for _, change := range t.idle {
		idle[change.Change.Revision] = true
	}
	for _, w := range r.readStage(t.since(), idle).writes {
		known := slices.ContainsFunc(novel, func(other write) bool {
			return w.sameOperation(other) && (other.Name == w.Name || other.glob == w.glob)
		})
		for stage := t.plan.firstStage(); stage <= t.ops[t.at].stage; stage++ {
			known = known || s.usual[w.usual(stage)]
		}
		if w.effective && !known {
			// No baseline knows its name, which is not to say that it is random.
			if w.GenerateName == "" {
				w.glob = randomWord.ReplaceAllString(strings.ReplaceAll(w.Name, t.run.Namespace(), "*"), "*")
			}
			novel = append(novel, w)
		}
	}
	return novel
}

// pairing is a second fault after any first one of a kind.
type pairing struct {
	first  string
	stage  int
	second fault
}

// pairsOf adds to a plan a crash after, and a failure of, each write of the recovery from it.
func pairsOf(p *plan, novel []write) (pairs []*plan) {
	if p.second != nil || p.has(costly) || p.launch().Replicas > 0 || p.family() == spec {
		return nil
	}
	first := p.fault
	if repeated, isRepeated := first.(requestFault); isRepeated {
		// Another failure after the second fault would begin the recovery anew, and so hide what that had left undone.
		repeated.times = 0
		first = repeated
	}
	for _, w := range novel[:min(len(novel), mostSeconds)] {
		if _, isPod := history.Party(w.client).Pod(); isPod || !p.scenario.controller(w.client).Restart {
			continue
		}
		a := aimAt(w, p.scenario.spell)
		when, target := a.when, a.target
		when.Name = w.glob
		for _, f := range []requestFault{crashAfter(when), {name: apiproxy.Error, apiFault: apiproxy.Error, when: when}} {
			next := p.sibling(first, medium)
			if next.second = (secondFault{requestFault: f, client: w.client, target: target}); w.Verb != "update" && w.Verb != "patch" {
				next.priority = high
			}
			// Most faults of one kind in one stage lead to the same recovery.
			if _, planned := p.scenario.paired.LoadOrStore(pairing{p.fault.kind(), p.stage, next.second}, nil); !planned {
				pairs = append(pairs, next)
			}
		}
	}
	return pairs
}

// secondFault is armed before the first, and meets its request only after that.
type secondFault struct {
	requestFault
	client, target string
}

func (f secondFault) describe(*plan) string { return f.apiFault + " on " + f.target }

func (f secondFault) tell(*plan) string { return f.happening("the controller", f.target) }

func (secondFault) duration(*plan) time.Duration { return 0 }

func (f secondFault) write(w *scriptWriter) {
	step := f.step(w)
	step.Name, step.Controller = secondName, w.scenario.controllerKey(f.client)
	w.plant(step)
}
