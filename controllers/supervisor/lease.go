package supervisor

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
)

// ErrNotLeader is the cause of a singleton's context once the lead is lost.
var ErrNotLeader = errors.New("this replica no longer leads")

// Lease names the Kubernetes Lease that replicas compete for.
type Lease struct {
	Client          coordinationv1.LeasesGetter
	Namespace, Name string
	// Identity differs between any two processes.
	Identity string

	// Duration is how long others wait for a silent leader: whole seconds, as
	// the API stores it.
	Duration time.Duration
	// RenewDeadline is how long the leader trusts one renewal. The rest of
	// Duration is the time that its singletons have to stop.
	RenewDeadline time.Duration
	// RetryPeriod is the pause between attempts to take or renew the lease.
	RetryPeriod time.Duration
}

// RunElected is [Supervisor.Run] with leadership decided by a Lease. When ctx
// ends, the lease is held until every controller has returned and then given
// up, so that a successor neither overlaps this replica nor waits it out.
func (s *Supervisor) RunElected(ctx context.Context, lease Lease) error {
	if lease.Client == nil || lease.Namespace == "" || lease.Name == "" {
		return errors.New("a lease needs a client, a namespace and a name")
	}
	if lease.Duration%time.Second != 0 {
		return fmt.Errorf("lease %s: duration %s is not a whole number of seconds", lease.Name, lease.Duration)
	}
	held := &tenure{
		Interface: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: lease.Namespace, Name: lease.Name},
			Client:     lease.Client,
			LockConfig: resourcelock.ResourceLockConfig{Identity: lease.Identity},
		},
		trust:     lease.RenewDeadline,
		setLeader: s.SetLeader,
	}
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          held,
		LeaseDuration: lease.Duration,
		RenewDeadline: lease.RenewDeadline,
		RetryPeriod:   lease.RetryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) {},
			OnStoppedLeading: held.end,
		},
	})
	if err != nil {
		return fmt.Errorf("lease %s: %w", lease.Name, err)
	}
	if err := s.start(); err != nil {
		return err
	}

	campaign, withdraw := context.WithCancel(context.WithoutCancel(ctx))
	var wg sync.WaitGroup
	wg.Go(func() {
		for campaign.Err() == nil {
			elector.Run(campaign)
		}
	})
	s.supervise(ctx, held)
	withdraw()
	wg.Wait()

	if err := held.release(context.WithoutCancel(ctx)); err != nil {
		klog.FromContext(ctx).Error(err, "Could not give up the lease, which is left to expire")
	}
	return nil
}

// CheckLease returns nil if the singleton that was given ctx, or an ancestor of
// it, may still act. A process that wakes from a pause can run on for a moment
// before its contexts are cancelled; CheckLease reads the clock, so it already
// knows. It makes no request.
func CheckLease(ctx context.Context) error {
	if held, _ := ctx.Value(tenureKey{}).(*tenure); held != nil && !held.valid() {
		return ErrNotLeader
	}
	return context.Cause(ctx)
}

type tenureKey struct{}

// tenure derives leadership from the elector's own requests. The elector's
// callbacks come too late: after a pause, or with another holder in plain
// sight, it tries for a further RenewDeadline before it admits the loss.
type tenure struct {
	resourcelock.Interface
	trust     time.Duration
	setLeader func(bool)

	mu sync.Mutex
	// until is zero while this replica does not lead.
	until  time.Time
	expiry *time.Timer
}

func (t *tenure) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, t.trust)
	defer cancel()
	record, raw, err := t.Interface.Get(ctx)
	if err != nil {
		return nil, nil, err
	}
	if record.HolderIdentity != t.Identity() {
		t.end()
	}
	// The elector notices a renewal by a change in raw, whose times are cut to
	// seconds. Left so, a rival could take the lease up to a second early.
	return record, strconv.AppendInt(raw, record.RenewTime.UnixMicro(), 10), nil
}

func (t *tenure) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return t.claim(ctx, record, t.Interface.Create)
}

func (t *tenure) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return t.claim(ctx, record, t.Interface.Update)
}

// claim counts the tenure from before the request is sent: rivals count from
// when they see its effect, which is later.
func (t *tenure) claim(ctx context.Context, record resourcelock.LeaderElectionRecord,
	write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	until := time.Now().Add(t.trust)
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	if err := write(ctx, record); err != nil {
		return err
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.expireLocked()
	if !time.Now().Before(until) {
		return context.DeadlineExceeded
	}
	if t.expiry != nil {
		t.expiry.Stop()
	}
	t.until = until
	t.expiry = time.AfterFunc(time.Until(until), func() { t.valid() })
	t.setLeader(true)
	return nil
}

// valid reports whether the tenure holds, and ends it if it has run out.
func (t *tenure) valid() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.expireLocked()
	return !t.until.IsZero()
}

func (t *tenure) expireLocked() {
	if !time.Now().Before(t.until) {
		t.endLocked()
	}
}

func (t *tenure) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endLocked()
}

func (t *tenure) endLocked() {
	if t.until.IsZero() {
		return
	}
	t.until = time.Time{}
	t.expiry.Stop()
	t.setLeader(false)
}

// release clears the holder if it is this replica. A claim that was cut short may be
// stored all the same, at any time, so the lease is read first, and again if it then changes.
func (t *tenure) release(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, t.trust)
	defer cancel()
	for {
		record, _, err := t.Interface.Get(ctx)
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil || record.HolderIdentity != t.Identity() {
			return err
		}
		record.HolderIdentity = ""
		if err := t.Interface.Update(ctx, *record); !apierrors.IsConflict(err) {
			return err
		}
	}
}
