package dispatch_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/seatrial/seatrial/controllers/dispatch"
)

func TestTheFirstHandlerThatAcceptsAnItemGetsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, j := dispatch.New("test", dispatch.Options{}), new(journal)
		must(t, d.RegisterHandler("narrow", j.handler("ab", "narrow: ")), d.RegisterHandler("wide", j.handler("a", "wide: ")))
		start(t, d)
		for _, name := range []string{"abc", "unwanted", "ax"} {
			d.Enqueue(pod(dispatch.Add, name))
		}
		time.Sleep(time.Hour)
		j.want(t, "narrow: add abc", "wide: add ax")
		wantMetrics(t, d, 2, 0, 0)
	})
}

type answer func() (time.Duration, error)

// gaps gives the answers to one item in turn, and returns the time before each repeat.
func gaps(t *testing.T, answers ...answer) (between []time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		d := dispatch.New("test", dispatch.Options{RetryMin: time.Second, RetryMax: 5 * time.Second})
		var last time.Time
		must(t, d.RegisterHandler("scripted", handler{handle: func(context.Context, dispatch.Item) (time.Duration, error) {
			if !last.IsZero() {
				between = append(between, time.Since(last))
			}
			last = time.Now()
			if len(between) >= len(answers) {
				return 0, nil
			}
			return answers[len(between)]()
		}}))
		stop := start(t, d)
		d.Enqueue(pod(dispatch.Add, "a"))
		time.Sleep(time.Hour)
		stop()
	})
	return between
}

func TestWhenAnItemComesAgain(t *testing.T) {
	const s = time.Second
	fail := func() (time.Duration, error) { return 0, errors.New("broken") }
	crash := func() (time.Duration, error) { panic("broken") }
	again := func(after time.Duration, err error) answer {
		return func() (time.Duration, error) { return after, err }
	}
	for name, c := range map[string]struct {
		answers []answer
		want    []time.Duration
	}{
		"never after success":               {nil, nil},
		"errors back off up to a cap":       {[]answer{fail, fail, fail, fail, fail}, []time.Duration{s, 2 * s, 4 * s, 5 * s, 5 * s}},
		"so do panics":                      {[]answer{crash, fail, crash}, []time.Duration{s, 2 * s, 4 * s}},
		"after the delay that is asked for": {[]answer{again(time.Minute, nil)}, []time.Duration{time.Minute}},
		"success resets the back-off":       {[]answer{fail, fail, again(9*s, nil), fail}, []time.Duration{s, 2 * s, 9 * s, s}},
		"with both, whichever is sooner": {
			[]answer{again(9*s, errors.New("broken")), again(s/2, errors.New("broken"))}, []time.Duration{s, s / 2},
		},
		"an error from processing an unwanted item is an error like any other": {
			[]answer{again(0, fmt.Errorf("process the owner: %w", dispatch.ErrNoHandler))}, []time.Duration{s},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := gaps(t, c.answers...); !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestOneObjectIsNeverHandledTwiceAtOnceAndNoItemIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const objects, workers = 5, 8
		var busy [objects]atomic.Bool
		var together atomic.Int32
		var handled sync.Map
		d := dispatch.New("test", dispatch.Options{Workers: workers})
		must(t, d.RegisterHandler("all", handler{handle: func(_ context.Context, item dispatch.Item) (time.Duration, error) {
			n, _ := strconv.Atoi(item.Name)
			if busy[n].Swap(true) {
				t.Errorf("object %d is handled twice at once", n)
			}
			if busy[(n+1)%objects].Load() {
				together.Add(1)
			}
			handled.Store(item, time.Now())
			time.Sleep(5 * time.Millisecond)
			busy[n].Store(false)
			return 0, nil
		}}))
		start(t, d)

		random, enqueued := rand.New(rand.NewPCG(5, 6)), map[dispatch.Item]time.Time{}
		var direct sync.WaitGroup
		for range 2000 {
			item := pod([]dispatch.Operation{dispatch.Add, dispatch.Update, dispatch.Delete}[random.IntN(3)], strconv.Itoa(random.IntN(objects)))
			item.Version = "v" + strconv.Itoa(random.IntN(2))
			enqueued[item] = time.Now()
			if random.IntN(10) > 0 {
				d.Enqueue(item)
			} else {
				direct.Go(func() {
					if _, err := d.Process(t.Context(), item); err != nil {
						t.Error(err)
					}
				})
			}
			time.Sleep(time.Millisecond)
		}
		direct.Wait()
		time.Sleep(time.Minute)

		for item, at := range enqueued {
			if last, ok := handled.Load(item); !ok || last.(time.Time).Before(at) {
				t.Errorf("%s was not handled after it was last enqueued", item)
			}
		}
		if together.Load() == 0 {
			t.Error("no two objects were ever handled at once")
		}
	})
}

func TestASlowObjectHoldsOneWorkerOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, j := dispatch.New("test", dispatch.Options{Workers: 2}), new(journal)
		must(t,
			d.RegisterHandler("slow", handler{"slow", func(context.Context, dispatch.Item) (time.Duration, error) {
				time.Sleep(time.Minute)
				return 0, errors.New("broken")
			}}),
			d.RegisterHandler("rest", j.handler("", "")))
		for _, item := range []dispatch.Item{pod(dispatch.Add, "slow"), pod(dispatch.Update, "slow"), pod(dispatch.Delete, "slow"), pod(dispatch.Add, "quick")} {
			d.Enqueue(item)
		}
		wantMetrics(t, d, 0, 0, 4)
		start(t, d)
		j.want(t, "add quick")
		wantMetrics(t, d, 1, 0, 2)
		time.Sleep(time.Minute)
		wantMetrics(t, d, 2, 1, 1)
	})
}

func TestProcessReturnsTheHandlersAnswerAndSchedulesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, broken := dispatch.New("test", dispatch.Options{}), errors.New("broken")
		must(t, d.RegisterHandler("a", handler{"a", func(context.Context, dispatch.Item) (time.Duration, error) {
			time.Sleep(time.Minute)
			return time.Second, broken
		}}))
		start(t, d)

		if _, err := d.Process(t.Context(), pod(dispatch.Add, "b")); !errors.Is(err, dispatch.ErrNoHandler) {
			t.Errorf("an item that nobody accepts: %v", err)
		}
		go func() {
			if again, err := d.Process(t.Context(), pod(dispatch.Add, "a")); again != time.Second || !errors.Is(err, broken) {
				t.Errorf("got %s and %v", again, err)
			}
		}()
		synctest.Wait()
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := d.Process(impatient, pod(dispatch.Update, "a")); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("while the object is busy: %v", err)
		}
		time.Sleep(time.Hour)
		wantMetrics(t, d, 1, 1, 0)
	})
}

func wantMetrics(t *testing.T, d *dispatch.Dispatcher, processed, failures, depth int) {
	t.Helper()
	synctest.Wait()
	must(t, testutil.CollectAndCompare(d, strings.NewReader(fmt.Sprintf(`
# HELP seatrial_dispatch_items_processed_total Items given to a handler, retries included.
# TYPE seatrial_dispatch_items_processed_total counter
seatrial_dispatch_items_processed_total{dispatcher="test"} %d
# HELP seatrial_dispatch_item_failures_total Items whose handler returned an error or panicked.
# TYPE seatrial_dispatch_item_failures_total counter
seatrial_dispatch_item_failures_total{dispatcher="test"} %d
# HELP seatrial_dispatch_queue_depth Items that are due and wait to be handled.
# TYPE seatrial_dispatch_queue_depth gauge
seatrial_dispatch_queue_depth{dispatcher="test"} %d
`, processed, failures, depth))))
}
