package supervisor_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typed "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/seatrial/seatrial/controllers/supervisor"
)

const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
	// longestRetry allows for the elector's jitter.
	longestRetry = retryPeriod * 22 / 10
)

// leaseStore holds one Lease, with the API server's optimistic locking.
type leaseStore struct {
	mu       sync.Mutex
	lease    *coordinationv1.Lease
	revision int
}

func (s *leaseStore) write(lease *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lease != nil && s.lease.ResourceVersion != lease.ResourceVersion {
		return nil, apierrors.NewConflict(coordinationv1.Resource("leases"), lease.Name, errors.New("it has changed"))
	}
	s.revision++
	s.lease = lease.DeepCopy()
	s.lease.ResourceVersion = strconv.Itoa(s.revision)
	return s.lease.DeepCopy(), nil
}

func (s *leaseStore) read() *coordinationv1.Lease {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lease.DeepCopy()
}

// link is one replica's way to the store. While it is cut, requests hang;
// while it is deaf, writes take effect and then hang; while it is slow, a write
// hangs, and takes effect just after the next read.
type link struct {
	typed.LeaseInterface
	store           *leaseStore
	cut, deaf, slow atomic.Bool
	onTheWay        atomic.Pointer[coordinationv1.Lease]
}

func (l *link) Leases(string) typed.LeaseInterface { return l }

func hang(ctx context.Context) (*coordinationv1.Lease, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func (l *link) Get(ctx context.Context, name string, _ metav1.GetOptions) (*coordinationv1.Lease, error) {
	if l.cut.Load() || ctx.Err() != nil {
		return hang(ctx)
	}
	lease := l.store.read()
	if late := l.onTheWay.Swap(nil); late != nil {
		_, _ = l.store.write(late) // Its sender has gone.
	}
	if lease != nil {
		return lease, nil
	}
	return nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), name)
}

func (l *link) Create(ctx context.Context, lease *coordinationv1.Lease, _ metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return l.Update(ctx, lease, metav1.UpdateOptions{})
}

func (l *link) Update(ctx context.Context, lease *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	if l.cut.Load() {
		return hang(ctx)
	}
	if l.slow.Load() {
		l.onTheWay.Store(lease.DeepCopy())
		return hang(ctx)
	}
	stored, err := l.store.write(lease)
	if l.deaf.Load() {
		return hang(ctx)
	}
	return stored, err
}

func (l *link) lease(identity string) supervisor.Lease {
	return supervisor.Lease{
		Client: l, Namespace: "system", Name: "operator", Identity: identity,
		Duration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
	}
}

type replica struct {
	link
	probe
	stop func()
}

// replicas starts n of them, of which the first leads, and fails the test if two ever run their singleton at once.
func replicas(t *testing.T, n int, linger time.Duration) []*replica {
	store := new(leaseStore)
	var all []*replica
	var acting atomic.Int32
	for i := range n {
		r, s := &replica{link: link{store: store}, probe: probe{linger: linger}}, supervisor.New(supervisor.Backoff{})
		register(t, s, "singleton", supervisor.Singleton, func(ctx context.Context) error {
			if acting.Add(1) > 1 {
				t.Errorf("replica %d began while another was acting", i)
			}
			defer acting.Add(-1)
			return r.run(ctx)
		})
		r.stop = background(t, func(ctx context.Context) error { return s.RunElected(ctx, r.lease(strconv.Itoa(i))) })
		synctest.Wait()
		all = append(all, r)
	}
	return all
}

func TestALeaderThatIsCutOffStopsFirstAndStandsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := replicas(t, 2, 0)
		first, second := all[0], all[1]
		time.Sleep(time.Hour)
		first.want(t, "undisturbed", 1, 1)
		second.want(t, "undisturbed", 0, 0)

		first.cut.Store(true)
		time.Sleep(renewDeadline)
		first.want(t, "at the renew deadline", 1, 0)
		second.want(t, "at the renew deadline", 0, 0)
		time.Sleep(leaseDuration - renewDeadline + 2*longestRetry)
		second.want(t, "after the lease's duration", 1, 1)

		first.cut.Store(false)
		time.Sleep(time.Minute)
		first.want(t, "healed", 1, 0)
		second.stop()
		time.Sleep(longestRetry)
		first.want(t, "after the lease was given up", 2, 1)
	})
}

func TestTheLeaseIsKeptUntilTheControllersHaveReturned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := replicas(t, 2, 10*leaseDuration)
		all[0].stop()
		time.Sleep(longestRetry)
		all[1].want(t, "after the handover", 1, 1)
	})
}

func TestTheLeaseIsGivenUpAlthoughTheLastRenewalArrivesLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := replicas(t, 2, 0)
		all[0].slow.Store(true)
		time.Sleep(retryPeriod + time.Millisecond)
		if all[0].slow.Store(false); all[0].onTheWay.Load() == nil {
			t.Fatal("no renewal is on its way")
		}
		all[0].stop()
		time.Sleep(longestRetry)
		all[1].want(t, "after the handover", 1, 1)
	})
}

func TestALeaderStopsAsSoonAsItSeesAnotherHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := replicas(t, 1, 0)[0]
		lease := r.store.read()
		lease.Spec.HolderIdentity = new("usurper")
		if _, err := r.store.write(lease); err != nil {
			t.Fatal(err)
		}
		time.Sleep(retryPeriod)
		r.want(t, "after one attempt to renew", 1, 0)
		r.stop()
		if holder := *r.store.read().Spec.HolderIdentity; holder != "usurper" {
			t.Errorf("it gave up a lease that was not its own: the holder is %q", holder)
		}
	})
}

func TestSingletonsOfThreeReplicasNeverOverlapWhateverTheirLinksDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := replicas(t, 3, leaseDuration-renewDeadline-time.Millisecond)
		random := rand.New(rand.NewPCG(3, 4))
		for range 2000 {
			r, state := all[random.IntN(len(all))], random.IntN(4)
			r.cut.Store(state == 0)
			r.deaf.Store(state == 1)
			time.Sleep(time.Duration(random.Int64N(int64(leaseDuration))))
		}
		for i, r := range all {
			if runs := r.runs.Load(); runs < 10 {
				t.Errorf("replica %d led only %d times, which shows little", i, runs)
			}
		}
	})
}

func TestCheckLeaseFailsForASingletonOnceTheLeaseHasRunOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, l := supervisor.New(supervisor.Backoff{}), &link{store: new(leaseStore)}
		contexts := map[supervisor.Placement]chan context.Context{}
		for _, placement := range []supervisor.Placement{supervisor.Singleton, supervisor.EachReplica} {
			given := make(chan context.Context, 1)
			contexts[placement] = given
			register(t, s, strconv.Itoa(int(placement)), placement, func(ctx context.Context) error {
				// Without cancellation, only the clock can tell.
				given <- context.WithoutCancel(ctx)
				<-ctx.Done()
				return nil
			})
		}
		background(t, func(ctx context.Context) error { return s.RunElected(ctx, l.lease("only")) })
		singleton, everywhere := <-contexts[supervisor.Singleton], <-contexts[supervisor.EachReplica]
		if err := supervisor.CheckLease(singleton); err != nil {
			t.Errorf("while it leads: %v", err)
		}

		l.cut.Store(true)
		time.Sleep(renewDeadline)
		if err := supervisor.CheckLease(singleton); !errors.Is(err, supervisor.ErrNotLeader) {
			t.Errorf("after the renew deadline: %v", err)
		}
		if err := supervisor.CheckLease(everywhere); err != nil {
			t.Errorf("for a controller that needs no lease: %v", err)
		}
	})
}

func TestAnUnusableLeaseIsAnError(t *testing.T) {
	for text, spoil := range map[string]func(*supervisor.Lease){
		"needs a client":          func(l *supervisor.Lease) { l.Client = nil },
		"a namespace and a name":  func(l *supervisor.Lease) { l.Name = "" },
		"identity":                func(l *supervisor.Lease) { l.Identity = "" },
		"whole number of seconds": func(l *supervisor.Lease) { l.Duration += time.Millisecond },
		"renewDeadline":           func(l *supervisor.Lease) { l.RenewDeadline = l.Duration },
	} {
		lease := (&link{store: new(leaseStore)}).lease("only")
		spoil(&lease)
		wantError(t, supervisor.New(supervisor.Backoff{}).RunElected(t.Context(), lease), text)
	}
}
