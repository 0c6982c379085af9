package clustering

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seatrial/seatrial/controllers/internal/gtid"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
	"github.com/seatrial/seatrial/controllers/supervisor"
)

// Passwords are rotated in steps, of which each can be repeated, and after each
// of which every member takes the passwords of both Secrets:
//
//  1. The next ones are stored in the spare Secret.
//  2. The primary takes them beside the present ones, and its replicas follow.
//  3. They become the spare's present ones, and the reconciler renews the Secret.
//  4. Once clients have had time to read that, the primary drops the old ones.

// A rotation is what a loop remembers of step 2. Losing it only repeats the step.
type rotation struct {
	added mysqld.Passwords
	goal  gtid.Set
}

// rotate takes the next step, if any, in a healthy cluster.
func (l *loop) rotate(ctx context.Context, seen observation) error {
	v := &l.view
	generation := mysqld.Generation(dataOf(v.spare))
	if v.secret == nil || v.spare == nil || mysqld.Generation(v.secret.Data) != generation {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*l.FailureTimeout)
	defer cancel()
	primary := l.links[seen.record.primary].session
	switch next := mysqld.Staged(v.spare.Data); {
	case v.cluster.Status.PasswordGeneration < generation:
		return l.finishRotation(ctx, primary, generation)
	case v.cluster.Spec.PasswordGeneration <= generation:
		return nil
	case next == nil:
		return v.writeSpare(ctx, mysqld.Stage(v.spare.Data))
	case !maps.Equal(next, l.rotation.added):
		return l.addPasswords(ctx, primary, next)
	case slices.ContainsFunc(seen.members, func(m member) bool { return !m.server.Executed.Contains(l.rotation.goal) }):
		return nil
	default:
		return v.writeSpare(ctx, mysqld.Advance(v.spare.Data, v.cluster.Spec.PasswordGeneration))
	}
}

func (l *loop) addPasswords(ctx context.Context, primary session, next mysqld.Passwords) error {
	if err := supervisor.CheckLease(ctx); err != nil {
		return err
	}
	goal, err := primary.AddPasswords(ctx, next)
	if err != nil {
		return fmt.Errorf("add the next passwords: %w", err)
	}
	l.rotation = rotation{next, goal}
	return nil
}

func (l *loop) finishRotation(ctx context.Context, primary session, generation int64) error {
	if time.Since(l.view.secret.CreationTimestamp.Time) < l.PasswordGrace {
		return nil
	}
	if err := supervisor.CheckLease(ctx); err != nil {
		return err
	}
	if err := primary.DropOldPasswords(ctx); err != nil {
		return fmt.Errorf("drop the old passwords: %w", err)
	}
	next := l.view.cluster.DeepCopy()
	next.Status.PasswordGeneration = generation
	plan{events: []event{{passwordsRotated, "the old passwords are no longer taken"}}}.chronicle(&next.Status, time.Now())
	err := l.view.writeStatus(ctx, next)
	l.view.primed = err == nil
	return err
}

func (v *view) writeSpare(ctx context.Context, data map[string][]byte) error {
	next := v.spare.DeepCopy()
	next.Data = data
	if err := v.write(ctx, func(ctx context.Context) error { return v.api.Update(ctx, next) }); err != nil {
		v.primed = false
		return fmt.Errorf("update Secret %s: %w", next.Name, err)
	}
	v.spare = next
	return nil
}
