package apiproxy_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Whatever the faults, each watch gives exactly the changes that follow its
// starting point, in order and with none left out, up to where it ends; and an
// informer's cache equals the server once the faults are healed.
func TestAWatchNeverReordersAndACacheCatchesUp(t *testing.T) {
	t.Parallel()
	// The seeds mostly wait for informers to back off, so all run at once.
	var seeds sync.WaitGroup
	for seed := range uint64(12) {
		seeds.Go(func() { t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { misbehave(newBench(t), seed) }) })
	}
	seeds.Wait()
}

func misbehave(b *bench, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	d := dialect{protobuf: seed&1 != 0, http1: seed&2 != 0, plainLists: seed&4 != 0}
	o := b.observe(d)
	marks := []int64{b.revision()}
	var heals []func()
	var watches []*recordedWatch
	exists := map[string]bool{}
	heal := func() error { return nil }

	for step := range 60 {
		name := string(rune('a' + random.IntN(4)))
		switch choice := random.IntN(20); {
		case choice < 2 && exists[name]:
			b.remove(name)
			exists[name] = false
		case choice < 11:
			b.put(name, strconv.Itoa(step))
			exists[name] = true
			marks = append(marks, b.revision())
		case choice < 13:
			_ = heal()
			watches = append(watches, b.recordWatch(d, marks[random.IntN(len(marks))]))
		case choice < 16:
			inject := randomFault(random, name)
			armed := b.faults.Arm(apiproxy.Fault{Parties: []history.Party{party}, Inject: inject, Revision: marks[random.IntN(len(marks))]})
			heals = append(heals, armed.Heal)
			if inject.Fault == apiproxy.Rewind {
				_ = heal()
				o.stop()
				o = b.observe(d)
			}
		case choice < 17:
			_ = heal()
			heal = b.links.Impair(network.Fault{Parties: []history.Party{party}}).Heal
		case len(heals) > 0:
			heals[random.IntN(len(heals))]()
		}
	}
	_ = heal()
	for _, heal := range heals {
		heal()
	}
	b.put("last", "1")
	last := b.revision()
	o.awaitCurrent()
	for _, w := range watches {
		b.eventually("a watch to end or to catch up", w.finished)
		want := b.changesSince(w.from, last)
		if !w.expired || len(w.events) > len(want) {
			b.want(fmt.Sprint("the watch from ", w.from), w.events, want...)
		} else {
			b.want(fmt.Sprint("the expired watch from ", w.from), w.events, want[:len(w.events)]...)
		}
	}
}

func randomFault(random *rand.Rand, name string) scenario.Inject {
	stall := scenario.When{Resource: "configmaps", Name: []string{"", name}[random.IntN(2)], Nth: 1 + random.IntN(2)}
	faults := []scenario.Inject{
		{Fault: apiproxy.Lag, When: stall},
		{Fault: apiproxy.Lag, When: stall},
		{Fault: apiproxy.Skip, When: stall},
		{Fault: apiproxy.Rewind},
		{Fault: apiproxy.Error, Times: 1},
		{Fault: apiproxy.LoseReply, Times: 1},
		{Fault: apiproxy.Delay, By: 20 * time.Millisecond},
	}
	return faults[random.IntN(len(faults))]
}

// recordedWatch is read until the object named "last", or until it expires.
type recordedWatch struct {
	from    int64
	done    chan struct{}
	events  []string
	expired bool
}

func (w *recordedWatch) finished() bool {
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

func (b *bench) recordWatch(d dialect, from int64) *recordedWatch {
	w := &recordedWatch{from: from, done: make(chan struct{})}
	options := metav1.ListOptions{LabelSelector: ours.LabelSelector, ResourceVersion: strconv.FormatInt(from, 10), AllowWatchBookmarks: true}
	watcher, err := b.client(d).CoreV1().ConfigMaps("").Watch(b.Context(), options)
	if err != nil {
		w.expired = true
		close(w.done)
		return w
	}
	go func() {
		defer close(w.done)
		defer watcher.Stop()
		for event := range watcher.ResultChan() {
			object, isChange := event.Object.(*corev1.ConfigMap)
			if w.expired = !isChange; w.expired {
				return
			}
			if event.Type != watch.Bookmark {
				w.events = append(w.events, object.Name+"@"+object.ResourceVersion)
			}
			if object.Name == "last" {
				return
			}
		}
	}()
	return w
}

func (b *bench) changesSince(from, to int64) (changes []string) {
	for _, entry := range slices.DeleteFunc(slices.Clone(b.history.Entries()), func(e history.Entry) bool { return e.Change == nil }) {
		if c := entry.Change; c.Kind == "ConfigMap" && !strings.HasPrefix(c.Name, "kube-") && from < c.Revision && c.Revision <= to {
			changes = append(changes, fmt.Sprint(c.Name, "@", c.Revision))
		}
	}
	return changes
}
