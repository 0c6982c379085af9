package clustering

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/seatrial/seatrial/controllers/internal/gtid"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// session is what a loop asks of a [mysqld.Session], whose comments name the side effects.
type session interface {
	Status(context.Context) (*mysqld.Status, error)
	EndRivals(ctx context.Context, leading func(context.Context) error) error
	Close()

	StopReceiver(context.Context) error
	StartReceiver(ctx context.Context, acknowledge bool, silence time.Duration) error
	InterruptReceiver(context.Context) error
	CheckRoom(context.Context) error
	StartApplier(context.Context) error
	Unblock(context.Context) error
	Repoint(ctx context.Context, source mysqld.Source, silence time.Duration) error
	Detach(context.Context) error
	Clone(ctx context.Context, donor mysqld.Source) error

	RequireQuorum(ctx context.Context, replicas int) error
	Abort(context.Context) error
	AddPasswords(ctx context.Context, next mysqld.Passwords) (gtid.Set, error)
	DropOldPasswords(context.Context) error
	MakeWritable(context.Context) error
	MakeReadOnly(context.Context) error
	Admit(context.Context) error
	Evict(context.Context) error
	Demote(context.Context) error
	Shutdown(context.Context) error
}

// A dialer opens the operator's session with a server.
type dialer func(ctx context.Context, to mysqld.Access) (session, error)

func connect(ctx context.Context, to mysqld.Access) (session, error) {
	var warming sync.WaitGroup
	defer warming.Wait()
	warming.Go(func() { mysqld.WarmLogin(ctx, to, mysqld.Replication) })
	s, err := mysqld.Connect(ctx, to, mysqld.Operator)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// perform runs a task to its end. silence is how long a receiver waits for its source.
func (t task) perform(ctx context.Context, s session, silence time.Duration) error {
	switch t.op {
	case stopReceiver:
		return s.StopReceiver(ctx)
	case startReceiver:
		return s.StartReceiver(ctx, t.acknowledge, silence)
	case interruptReceiver:
		return s.InterruptReceiver(ctx)
	case checkRoom:
		return s.CheckRoom(ctx)
	case unblock:
		return s.Unblock(ctx)
	case abort:
		return s.Abort(ctx)
	case startApplier:
		return s.StartApplier(ctx)
	case repoint:
		return s.Repoint(ctx, t.source, silence)
	case detach:
		return s.Detach(ctx)
	case clone:
		return s.Clone(ctx, t.source)
	case requireQuorum:
		return s.RequireQuorum(ctx, t.quorum)
	case makeWritable:
		return s.MakeWritable(ctx)
	case makeReadOnly:
		return s.MakeReadOnly(ctx)
	case admit:
		return s.Admit(ctx)
	case evict:
		return s.Evict(ctx)
	case demote:
		return s.Demote(ctx)
	case shutdown:
		return s.Shutdown(ctx)
	default:
		return fmt.Errorf("unknown operation %q", t.op)
	}
}
