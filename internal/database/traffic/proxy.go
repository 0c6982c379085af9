package traffic

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sleep"
)

const (
	// probeInterval is how often a new connection finds out where a proxy leads.
	probeInterval = 250 * time.Millisecond
	// searchLimit is how long the members have to say who they are.
	searchLimit = 2 * time.Second
)

// detectProxy decides, before the first write, whether the Service leads to proxies.
// Their ports and names cannot tell, since those are the database's.
func (t *Traffic) detectProxy(ctx context.Context, v visit) error {
	if t.login.Load() != nil || t.service.proxied.Load() {
		return nil
	}
	_, relayed, err := v.identify(ctx)
	if err != nil {
		return err
	}
	members, named := t.options.Servers.Members()
	t.service.proxied.Store(relayed || named && len(members) > 0 && !slices.Contains(members, v.party))
	return nil
}

// behindProxy calls use for the member to which a proxy sends writes.
func (t *Traffic) behindProxy(ctx context.Context, proxy visit, use visitor) error {
	instance, _, err := proxy.identify(ctx)
	if err != nil {
		return err
	}
	readOnly, err := proxy.ReadOnly(ctx)
	if err != nil {
		return err
	}
	primary := t.memberThatIs(ctx, instance)
	if readOnly || primary == "" {
		// Some proxies send every SELECT to a replica, and some answer for themselves.
		writable := t.search(ctx, func(ctx context.Context, v visit, _ database.Instance) (fits, enough bool) {
			return v.requireWritable(ctx) == nil, false
		})
		switch _, named := t.options.Servers.Members(); {
		case len(writable) == 1 && (readOnly || named):
			primary = writable[0]
		case len(writable) > 1 && readOnly:
			return fmt.Errorf("it led to a read-only server, and %s are all writable (`members` names those of one cluster)", history.JoinParties(writable, ", "))
		case readOnly:
			return errReadOnly
		default:
			return use(ctx, proxy)
		}
	}
	return t.asAdmin(ctx, primary, 0, func(ctx context.Context, v visit) error {
		if err := v.requireWritable(ctx); err != nil {
			return err
		}
		return use(ctx, v)
	})
}

// search asks all members at once, until one is enough, and returns those that fit.
func (t *Traffic) search(ctx context.Context, ask func(context.Context, visit, database.Instance) (fits, enough bool)) []history.Party {
	ctx, cancel := context.WithTimeout(ctx, searchLimit)
	defer cancel()
	members, named := t.options.Servers.Members()
	found := make([]history.Party, len(members))
	var asking sync.WaitGroup
	for i, member := range members {
		asking.Go(func() {
			// One that does not answer does not fit.
			_ = t.asAdmin(ctx, member, 0, func(ctx context.Context, v visit) error {
				instance, relayed, err := v.identify(ctx)
				if err != nil || relayed && !named {
					return err
				}
				fits, enough := ask(ctx, v, instance)
				if fits {
					found[i] = member
				}
				if enough {
					cancel()
				}
				return nil
			})
		})
	}
	asking.Wait()
	return slices.DeleteFunc(found, func(party history.Party) bool { return party == "" })
}

// lookup is the search for one instance.
type lookup struct {
	mu    sync.Mutex
	party history.Party
	// retry is when a search that found nobody may be made again.
	retry time.Time
}

// memberThatIs returns the member that runs an instance, or nothing.
func (t *Traffic) memberThatIs(ctx context.Context, instance database.Instance) history.Party {
	if instance == "" {
		return ""
	}
	stored, _ := t.instances.LoadOrStore(instance, &lookup{})
	l := stored.(*lookup)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.party == "" && time.Now().After(l.retry) {
		found := t.search(ctx, func(_ context.Context, _ visit, its database.Instance) (fits, enough bool) {
			return its == instance, its == instance
		})
		if len(found) > 0 {
			l.party = found[0]
		} else if ctx.Err() == nil {
			l.retry = time.Now().Add(answerLimit)
		}
	}
	return l.party
}

// serverOf says who answered on a connection to b, or nothing if a proxy hides that.
func (c *client) serverOf(b backend, instance database.Instance) history.Party {
	if !c.traffic.service.proxied.Load() {
		return b.party
	}
	return c.traffic.memberThatIs(c.workload.receiving, instance)
}

// followProxies keeps the service told where each proxy leads. No object in the API says so:
// only a new connection does. One that hangs holds up none of the later ones.
func (c *client) followProxies() {
	w := c.workload
	for turn := 1; w.sending.Err() == nil; turn++ {
		for _, b := range c.traffic.service.endpoints() {
			w.clients.Go(func() {
				server, err := c.probe(b)
				if w.sending.Err() == nil {
					c.traffic.service.learn(b, lead{turn: turn, server: server, err: err})
				}
			})
		}
		_ = sleep.For(w.sending, probeInterval)
	}
}

// probe returns the writable member to which a new connection leads, or nothing.
func (c *client) probe(b backend) (history.Party, error) {
	ctx, cancel := context.WithTimeout(c.workload.sending, answerLimit)
	defer cancel()
	conn, err := c.traffic.connect(ctx, b)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	reading, err := conn.Newest(ctx)
	if err != nil || reading.ReadOnly {
		return "", err
	}
	return c.traffic.memberThatIs(ctx, reading.Instance), nil
}
