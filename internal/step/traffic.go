package step

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/check/safety"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/database/catalog"
	"github.com/seatrial/seatrial/internal/database/traffic"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

const (
	// writeLimit is how long the start and the stop of traffic wait for a write to be
	// acknowledged. A scenario may do either during an outage, so they go on without one.
	writeLimit = 5 * time.Second
	// The clients are in full flow after warmUpWrites each, or as near to it as they come after warmUpLimit.
	warmUpWrites = 10
	warmUpLimit  = time.Second
)

// Traffic is all the `traffic` steps that a run has had.
type Traffic struct {
	owner   Owner
	objects *Objects
	parties *Parties
	faults  *Ledger
	steps   []*trafficStep
}

// Summaries say how the clients of each have fared so far.
func (ts *Traffic) Summaries() (summaries []verdict.Traffic) {
	for _, t := range ts.steps {
		summaries = append(summaries, t.summary(ts.objects.history.Entries()))
	}
	return summaries
}

// trafficStep is a `traffic` step, from its start to the end of the run.
type trafficStep struct {
	id      int
	step    *Step
	action  *scenario.Traffic
	clients *traffic.Traffic
}

func (t *trafficStep) summary(entries []history.Entry) verdict.Traffic {
	return safety.Summary(safety.Read(entries, t.id), "service/"+t.action.Service)
}

func runTraffic(ctx context.Context, env *Env, s *Step, action *scenario.Traffic) error {
	t := &trafficStep{id: len(env.Traffic.steps) + 1, step: s, action: action}
	// The Service and its pods may be yet to come.
	if err := env.Traffic.checkBackends(t); err != nil && !errors.As(err, new(*nothingChosen)) {
		return err
	}
	if _, err := env.Databases.password(action.Login); errors.As(err, new(*source.Error)) {
		return err
	}
	db := catalog.Default()
	t.clients = traffic.New(traffic.Options{
		Database: db,
		ID:       t.id, Namespace: env.Objects.namespace, Service: action.Service, Clients: action.Clients, History: env.Objects.history,
		Dial: func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
			return env.Network.Dial(ctx, history.Clients, address)
		},
		Admin: func(ctx context.Context, party history.Party) (database.Admin, error) {
			pod, _ := party.Pod()
			server, err := env.Databases.account(pod, action.Login)
			if err != nil {
				return nil, err
			}
			admin, err := db.Administer(ctx, server)
			return admin, suggestLogin(err, action.Login)
		},
		Fail: func(err error) { env.Owner.Abort(Locate(err, s.Position, action.String())) },
	})
	env.Traffic.steps = append(env.Traffic.steps, t)
	flowing := t.start(env.Owner.Context())
	env.Owner.Go(func() {
		<-env.Owner.Context().Done()
		t.clients.Stop()
	})
	if flowing {
		return nil
	}
	if _, err := env.Objects.CatchUp(ctx); err != nil {
		return err
	}
	if _, err := env.Objects.choose(t.service()); err != nil {
		return err
	}
	env.Owner.Warn(s.Position, fmt.Sprintf("%s: no write was acknowledged in the first %s", action, writeLimit))
	return context.Cause(ctx)
}

func (t *trafficStep) service() scenario.Ref {
	return scenario.Ref{Kind: "service", Name: t.action.Service}
}

// checkBackends refuses a Service that has pods, none of which runs MySQL.
func (ts *Traffic) checkBackends(t *trafficStep) error {
	pods, err := ts.parties.pods(t.service())
	for _, pod := range pods {
		if _, err = ts.parties.tenant.MySQL(ts.parties.podName(pod.Key)); !errors.Is(err, node.ErrNotMySQL) {
			return nil
		}
	}
	if errors.Is(err, node.ErrNotMySQL) {
		return invalidf("%w", err)
	}
	return err
}

func (t *trafficStep) awaitWrites(ctx context.Context, n int, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return t.clients.AwaitWrites(ctx, n)
}

// start reports whether writes are being acknowledged. It returns once they are in
// full flow, so that a fault in the next step has something to lose.
func (t *trafficStep) start(ctx context.Context) bool {
	t.clients.Start(ctx)
	flowing := t.awaitWrites(ctx, 1, writeLimit)
	if flowing {
		t.awaitWrites(ctx, warmUpWrites*t.action.Clients, warmUpLimit)
	}
	return flowing
}

// restart is `start: traffic`. The next stop answers for the earlier writes too.
func (ts *Traffic) restart(ctx context.Context) error {
	stopped := slices.DeleteFunc(slices.Clone(ts.steps), func(t *trafficStep) bool { return t.clients.Running() })
	if len(stopped) == 0 {
		return invalidf("no traffic has been stopped")
	}
	for _, t := range stopped {
		t.start(ts.owner.Context())
	}
	return context.Cause(ctx)
}

// Stop stops and judges all that is running. A failure comes before an error.
func (ts *Traffic) Stop(ctx context.Context) error {
	var worst error
	for _, t := range ts.steps {
		if !t.clients.Running() {
			continue
		}
		err := ts.judge(ctx, t)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		isFailure := func(err error) bool { return errors.As(err, new(*check.Violation)) }
		if err != nil && (worst == nil || isFailure(err) && !isFailure(worst)) {
			worst = Locate(err, t.step.Position, t.action.String())
		}
	}
	return worst
}

// judge lets an outage that is under way come to its end first, so that it
// is measured whole and the writes are looked for on the primary that follows it.
func (ts *Traffic) judge(ctx context.Context, t *trafficStep) error {
	within := ts.objects.within(0)
	var noPrimary error
	if t.summary(ts.objects.history.Entries()).Acknowledged > 0 {
		waiting, cancel := context.WithTimeout(ctx, within)
		noPrimary = t.clients.AwaitPrimary(waiting)
		cancel()
	}
	if noPrimary == nil {
		t.awaitWrites(ctx, 1, writeLimit)
	}
	t.clients.Stop()
	if noPrimary == nil && t.summary(ts.objects.history.Entries()).Acknowledged > 0 {
		noPrimary = ts.audit(ctx, t)
	}
	err := safety.Judge(safety.Read(ts.objects.history.Entries(), t.id), t.action.MaxOutage)
	if inconclusive := new(check.Inconclusive); noPrimary != nil && errors.As(err, &inconclusive) {
		inconclusive.Details = append(inconclusive.Details, fmt.Sprintf("after %s: %v", within, noPrimary))
	}
	return err
}

// audit has the primary and the run's other MySQL servers read, but for frozen ones, which would not answer.
func (ts *Traffic) audit(ctx context.Context, t *trafficStep) error {
	if _, err := ts.objects.CatchUp(ctx); err != nil {
		return err
	}
	pods, err := ts.objects.view.state.Choose(scenario.Ref{Kind: "pod"})
	if err != nil {
		return err
	}
	var members []history.Party
	for _, pod := range pods {
		party := ts.parties.podParty(pod)
		frozen := slices.ContainsFunc(ts.faults.inForce(), func(f *fault) bool {
			return f.step.Traits().Keeps == scenario.KeptFrozen && slices.Contains(f.record.Parties, party)
		})
		if _, err := ts.parties.tenant.MySQL(ts.parties.podName(pod.Key)); err == nil && !frozen {
			members = append(members, party)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, ts.objects.within(0))
	defer cancel()
	behind, err := t.clients.Audit(ctx, members)
	if len(behind) > 0 {
		ts.owner.Warn(t.step.Position, fmt.Sprintf("%s: the rows of %s were not compared, as replication had not caught up", t.action, history.JoinParties(behind, ", ")))
	}
	return err
}
