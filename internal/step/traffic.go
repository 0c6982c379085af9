package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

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
	servers *servers
	clients *traffic.Traffic
	// release follows the clients' last use, at the end of the run.
	release func()
}

func (t *trafficStep) summary(entries []history.Entry) verdict.Traffic {
	return safety.Summary(safety.Read(entries, t.id), "service/"+t.action.Service)
}

func runTraffic(ctx context.Context, env *Env, s *Step, action *scenario.Traffic) error {
	t := &trafficStep{id: len(env.Traffic.steps) + 1, step: s, action: action, release: func() {}}
	t.servers = &servers{databases: env.Databases, action: action, view: env.Objects.newView()}
	options := traffic.Options{
		ID: t.id, Namespace: env.Objects.namespace, Service: action.Service, Port: action.Port,
		Clients: action.Clients, RecordAll: action.Linearizable, History: env.Objects.history,
		Servers: t.servers, LoginAdvice: loginAdvice(action.Access),
		Dial: func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
			return env.Network.Dial(ctx, history.Clients, address)
		},
		Fail: func(err error) { env.Owner.Abort(Locate(err, s.Position, action.String())) },
	}
	if action.Login != nil {
		options.Database = action.Login.Database
	}
	assumed, err := t.chooseDatabase(env)
	if err != nil {
		return err
	}
	if db := t.servers.db; db != nil {
		options.Driver, options.Marks = db, db.Marks()
	} else if options.Driver, err = commandDriver(env, t, options.Fail); err != nil {
		return err
	} else {
		options.Rest = clientRest
	}
	t.clients = traffic.New(options)
	env.Traffic.steps = append(env.Traffic.steps, t)
	flowing := t.start(env.Owner.Context())
	env.Owner.Go(func() {
		<-env.Owner.Context().Done()
		t.clients.Stop()
		t.release()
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
	warning := fmt.Sprintf("%s: no write was acknowledged in the first %s", action, writeLimit)
	if assumed {
		warning += "; nothing told the kind of server, so MySQL is assumed (`database` names another)"
	}
	env.Owner.Warn(s.Position, warning)
	return context.Cause(ctx)
}

func (t *trafficStep) service() scenario.Ref {
	return scenario.Ref{Kind: "service", Name: t.action.Service}
}

// chooseDatabase also refuses what can never work. The Service, its pods and the Secrets may be yet to come.
func (t *trafficStep) chooseDatabase(env *Env) (assumed bool, err error) {
	if _, err := env.Databases.login(database.Server{}, t.action.Access); errors.As(err, new(*source.Error)) {
		return false, err
	}
	pods, err := t.backends(env)
	if err != nil || t.action.Client != nil {
		return false, err
	}
	var members []*check.Object
	if ref := t.action.Members; ref != nil {
		if members, err = env.Parties.pods(*ref); err != nil && !errors.As(err, new(*nothingChosen)) {
			return false, err
		}
	}
	db := env.Databases.choose(t.action.Access, t.service(), append(members, pods...)...)
	if assumed = db == nil; assumed {
		db = catalog.Default()
	}
	t.servers.db = db
	if len(pods) > 0 && !slices.ContainsFunc(pods, func(pod *check.Object) bool { return env.Databases.kinshipOf(pod, db) != node.Unrelated }) {
		return false, invalidf("%s %w", env.Parties.podParty(pods[0]), node.ErrNoDatabase)
	}
	return assumed, nil
}

// backends returns the pods that the Service selects, if it is there, and checks that it has the step's port.
func (t *trafficStep) backends(env *Env) ([]*check.Object, error) {
	var service corev1.Service
	objects, err := env.Objects.view.state.Choose(t.service())
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	if err := objects[0].Decode(&service); err != nil {
		return nil, err
	}
	var names []string
	for _, port := range service.Spec.Ports {
		names = append(names, strconv.Quote(port.Name))
	}
	if name := t.action.Port; name != "" && !slices.Contains(names, strconv.Quote(name)) {
		return nil, invalidf("port: the Service has none called %q; it has %s", name, cmp.Or(strings.Join(names, ", "), "none at all"))
	}
	return t.servers.pods(t.service()), nil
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
	for _, note := range t.clients.Notes() {
		ts.owner.Warn(t.step.Position, fmt.Sprintf("%s: %s", t.action, note))
	}
	err := safety.Judge(safety.Read(ts.objects.history.Entries(), t.id), safety.Demands{MaxOutage: t.action.MaxOutage, Linearizable: t.action.Linearizable})
	if inconclusive := new(check.Inconclusive); noPrimary != nil && errors.As(err, &inconclusive) {
		inconclusive.Details = append(inconclusive.Details, fmt.Sprintf("after %s: %v", within, noPrimary))
	}
	return err
}

// audit has the primary and the other members read, but for frozen ones, which would not answer.
func (ts *Traffic) audit(ctx context.Context, t *trafficStep) error {
	if _, err := ts.objects.CatchUp(ctx); err != nil {
		return err
	}
	members, named := t.servers.Members()
	if named && len(members) == 0 {
		return fmt.Errorf("members: %w", &nothingChosen{ref: *t.action.Members})
	}
	members = slices.DeleteFunc(members, func(party history.Party) bool {
		return slices.ContainsFunc(ts.faults.inForce(), func(f *fault) bool {
			return f.step.Traits().Keeps == scenario.KeptFrozen && slices.Contains(f.record.Parties, party)
		})
	})
	ctx, cancel := context.WithTimeout(ctx, ts.objects.within(0))
	defer cancel()
	behind, err := t.clients.Audit(ctx, members)
	if len(behind) > 0 {
		ts.owner.Warn(t.step.Position, fmt.Sprintf("%s: the rows of %s were not compared, as replication had not caught up", t.action, history.JoinParties(behind, ", ")))
	}
	return err
}
