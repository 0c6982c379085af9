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
//  4. The replicas' channels are given the new one, one at a time.
//  5. Once clients have had time to read the Secret, the primary drops the old ones.

// A rotation is what a loop remembers of these steps. Losing it only repeats them.
type rotation struct {
	added mysqld.Passwords
	goal  gtid.Set
	// published is when the Secret was first seen with the new passwords.
	published time.Time
	// turn is the next member to be marked in rekey, where it stays until it has been repointed.
	turn  int
	rekey [maxMembers]bool
}

// note takes in a plan that has been carried out.
func (r *rotation) note(p plan) {
	for _, t := range p.tasks {
		r.rekey[t.member] = r.rekey[t.member] && t.op != repoint
	}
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
		return l.finishRotation(ctx, seen, primary, generation)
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
	l.rotation = rotation{added: next, goal: goal}
	return nil
}

func (l *loop) finishRotation(ctx context.Context, seen observation, primary session, generation int64) error {
	r := &l.rotation
	if r.published.IsZero() {
		r.published = seen.now
	}
	if r.turn < len(seen.members) {
		r.rekey[r.turn] = true
		r.turn++
		return nil
	}
	if seen.now.Sub(r.published) < l.PasswordGrace {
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
