package launcher

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
)

const (
	// electionLimit allows for a lease of the usual 15 s to run out, twice.
	electionLimit = 40 * time.Second
	// expiryLimit is waited out only if the API server is frozen.
	expiryLimit = 5 * time.Second
)

func isLease(request *history.Request) bool {
	return request.Group == coordinationv1.GroupName && request.Resource == "leases" && request.Name != ""
}

// renews reports whether a request took or kept a lease, or gave it up.
func renews(request *history.Request) bool {
	return isLease(request) && request.Revision != 0 && request.Verb != "delete"
}

// leaseUse is what the history says of a lease. A holder's identity is whatever
// the controller makes up, so a lease is taken to be held by whoever wrote it last.
type leaseUse struct {
	contenders map[history.Party]bool
	lastWrite  *history.Entry
}

func (c *controller) leases() map[types.NamespacedName]*leaseUse {
	uses := map[types.NamespacedName]*leaseUse{}
	entries := c.options.History.Entries()
	for at := range entries {
		request := entries[at].Request
		if request == nil || !isLease(request) || c.replicaOf(request.Party) == nil {
			continue
		}
		name := types.NamespacedName{Namespace: request.Namespace, Name: request.Name}
		use := uses[name]
		if use == nil {
			use = &leaseUse{contenders: map[history.Party]bool{}}
			uses[name] = use
		}
		use.contenders[request.Party] = true
		if renews(request) && (use.lastWrite == nil || request.Revision > use.lastWrite.Request.Revision) {
			use.lastWrite = &entries[at]
		}
	}
	return uses
}

func (c *controller) replicaOf(party history.Party) *replica {
	if at := slices.IndexFunc(c.replicas, func(r *replica) bool { return r.party == party }); at >= 0 {
		return c.replicas[at]
	}
	return nil
}

// expireLeases frees the leases that a dead sole replica held, as it would have
// done itself in a graceful stop. Failing that, its successor only has to wait.
func (r *replica) expireLeases() {
	ctx, cancel := context.WithTimeout(r.ctx, expiryLimit)
	defer cancel()
	// A write that the dead replica sent may have yet to commit.
	_ = r.proxy.AwaitWrites(ctx)
	r.expireAnnotatedLocks(ctx)
	for name, use := range r.leases() {
		if use.lastWrite == nil {
			continue
		}
		leases := r.client.CoordinationV1().Leases(name.Namespace)
		err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
			lease, err := leases.Get(ctx, name.Name, metav1.GetOptions{})
			if err != nil || !isHeld(lease) || !isAsWritten(lease, use) {
				return err
			}
			lease.Spec.HolderIdentity, lease.Spec.LeaseDurationSeconds = new(""), new(int32(1))
			lease.Spec.RenewTime = new(metav1.NewMicroTime(time.Now().Add(-time.Minute)))
			_, err = leases.Update(ctx, lease, metav1.UpdateOptions{FieldManager: fieldManager})
			return err
		})
		if err != nil && !apierrors.IsNotFound(err) && r.ctx.Err() == nil {
			r.note("its lease %s could not be expired: %v", name, err)
		}
	}
}

func isHeld(lease *coordinationv1.Lease) bool {
	return lease.Spec.HolderIdentity != nil && *lease.Spec.HolderIdentity != ""
}

// isAsWritten is false if someone else, such as another controller, has written the lease since.
func isAsWritten(lease *coordinationv1.Lease, use *leaseUse) bool {
	return lease.ResourceVersion == strconv.FormatInt(use.lastWrite.Request.Revision, 10)
}

// awaitLeader returns the living replica that holds the controller's lease. A sole replica leads by default.
func (c *controller) awaitLeader(ctx context.Context, began time.Time, within time.Duration) (*replica, error) {
	if len(c.replicas) == 1 {
		return c.replicas[0], nil
	}
	expired := time.After(time.Until(began.Add(within)))
	var leaders []history.Party
	for seq := 0; ; {
		entries, grown := c.options.History.Since(seq)
		seq += len(entries)
		if slices.ContainsFunc(entries, func(e history.Entry) bool { return e.Process != nil || e.Request != nil && renews(e.Request) }) {
			var err error
			if leaders, err = c.leaders(ctx); err != nil {
				return nil, err
			}
		}
		if len(leaders) == 1 {
			return c.replicaOf(leaders[0]), nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-expired:
			return nil, c.leaderless(leaders, within)
		}
	}
}

func (c *controller) leaderless(leaders []history.Party, waited time.Duration) error {
	switch {
	case len(leaders) > 1:
		return fmt.Errorf("controller %s has no one leader: %s each hold a lease; name a replica by its number", c.name, history.JoinParties(leaders, " and "))
	case len(c.leases()) == 0:
		return fmt.Errorf("controller %s has no leader: it has not asked for a Lease; is leader election turned on in its `args`?", c.name)
	}
	return &check.Violation{Message: fmt.Sprintf("no replica of controller %s has become leader within %s", c.name, waited)}
}

// leaders lists the living replicas that hold a lease. Where some leases are
// contested the others, such as a heartbeat for each replica, do not count.
func (c *controller) leaders(ctx context.Context) ([]history.Party, error) {
	uses := c.leases()
	contested := func(use *leaseUse) bool { return len(use.contenders) > 1 }
	anyContested := slices.ContainsFunc(slices.Collect(maps.Values(uses)), contested)
	holders := map[history.Party]bool{}
	for name, use := range uses {
		if use.lastWrite == nil || anyContested && !contested(use) {
			continue
		}
		party := use.lastWrite.Request.Party
		if i := c.replicaOf(party).current.Load(); !i.alive() || use.lastWrite.Seq < i.began.Seq {
			continue
		}
		asked, cancel := context.WithTimeout(ctx, expiryLimit)
		lease, err := c.client.CoordinationV1().Leases(name.Namespace).Get(asked, name.Name, metav1.GetOptions{})
		cancel()
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case apierrors.IsNotFound(err):
		case err != nil || isHeld(lease):
			// While the API server is down, nobody can have taken over.
			holders[party] = true
		}
	}
	return slices.Sorted(maps.Keys(holders)), nil
}
