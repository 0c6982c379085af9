package traffic

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sleep"
)

const (
	// catchUpLimit is how long Audit waits for replicas that are behind.
	catchUpLimit = 5 * time.Second
	// auditInterval is the rest between two looks at the servers, which send no events.
	auditInterval = 25 * time.Millisecond
)

// snapshot is one server's state.
type snapshot struct {
	party            history.Party
	progress         database.Progress
	rows, committing []int64
}

// AwaitPrimary waits until a writable server is behind the Service. If ctx ends
// first, it says what stood in the way.
func (t *Traffic) AwaitPrimary(ctx context.Context) error {
	return retry(ctx, func() error {
		_, err := t.onPrimary(ctx, func(context.Context, visit) error { return nil })
		return err
	})
}

// Audit records what the primary holds, and what those of the members do that have
// caught up with it. It returns the ones that replicate from it and stayed behind.
// The clients must be stopped. If ctx ends while there is no primary, it says why.
func (t *Traffic) Audit(ctx context.Context, members []history.Party) (behind []history.Party, err error) {
	deadline := time.Now().Add(catchUpLimit)
	var primary snapshot
	var entrance backend
	readPrimary := func() (err error) {
		entrance, err = t.onPrimary(ctx, func(ctx context.Context, v visit) (err error) {
			primary, err = t.snapshotPrimary(ctx, v.party, v)
			return err
		})
		return err
	}
	if err := retry(ctx, readPrimary); err != nil {
		return nil, err
	}
	for {
		before := primary
		var caughtUp []snapshot
		caughtUp, behind = t.classifyMembers(ctx, primary, members, t.memberPort(entrance))
		// A write that was held up on its way may arrive only now, and replicate.
		if err := retry(ctx, readPrimary); err != nil {
			return nil, err
		}
		unchanged := primary.party == before.party && slices.Equal(primary.rows, before.rows)
		if unchanged && len(behind) == 0 || time.Now().After(deadline) {
			t.recordAudit(primary, true)
			if t.service.proxied.Load() && primary.party == entrance.party {
				t.note("the rows were read through the proxy, %s, as no member was found behind it (`members` names them)", primary.party)
			}
			for _, member := range caughtUp {
				if unchanged {
					t.recordAudit(member, false)
				} else {
					behind = append(behind, member.party)
				}
			}
			return behind, nil
		}
		if err := sleep.For(ctx, auditInterval); err != nil {
			return nil, err
		}
	}
}

// memberPort is where the primary's peers listen, as far as the Service tells.
func (t *Traffic) memberPort(entrance backend) uint16 {
	if t.service.proxied.Load() {
		return 0
	}
	return entrance.address.Port()
}

func isCertificateError(err error) bool {
	return errors.As(err, &x509.HostnameError{}) || errors.As(err, &x509.UnknownAuthorityError{}) || errors.As(err, &x509.CertificateInvalidError{})
}

// classifyMembers leaves out a member that does not answer or has no tie to the
// primary: one that is down, cloning, set aside as errant, or of another cluster.
func (t *Traffic) classifyMembers(ctx context.Context, primary snapshot, members []history.Party, port uint16) (caughtUp []snapshot, behind []history.Party) {
	for _, party := range members {
		if party == primary.party {
			continue
		}
		var member snapshot
		if err := t.asAdmin(ctx, party, port, func(ctx context.Context, v visit) (err error) {
			member, err = t.snapshotMember(ctx, party, v)
			return err
		}); err != nil {
			if t.options.Driver.IsLoginDenied(err) {
				t.note("the rows of %s were not compared, as it turns the account away", party)
			} else if isCertificateError(err) {
				t.note("some rows were not compared: %v", err)
			}
			continue
		}
		applied, replicates := member.progress.Sources[primary.progress.ID]
		switch {
		case primary.progress.Executed != "" && member.progress.Executed == primary.progress.Executed && len(primary.committing) == 0,
			replicates && (applied.Reaches(primary.progress.Logged) || slices.Equal(member.rows, primary.rows)):
			caughtUp = append(caughtUp, member)
		case replicates:
			behind = append(behind, party)
		case member.progress.Lacks != "" || primary.progress.Lacks != "":
			t.note("the rows of %s were not compared, as the account lacks %s and so cannot tell whom it follows", party, cmp.Or(member.progress.Lacks, primary.progress.Lacks))
		}
	}
	return caughtUp, behind
}

// snapshotPrimary reads the progress last, so that a member that has come as far must have the rows.
func (t *Traffic) snapshotPrimary(ctx context.Context, party history.Party, admin database.Admin) (s snapshot, err error) {
	s.party = party
	if s.committing, err = admin.Committing(ctx, t.table); err != nil {
		return s, err
	}
	if s.rows, err = admin.Rows(ctx, t.table); err != nil {
		return s, err
	}
	s.progress, err = admin.Progress(ctx)
	return s, err
}

// snapshotMember reads the progress first, so that the rows are at least as new.
func (t *Traffic) snapshotMember(ctx context.Context, party history.Party, admin database.Admin) (s snapshot, err error) {
	s.party = party
	if s.progress, err = admin.Progress(ctx); err != nil {
		return s, err
	}
	s.rows, err = admin.Rows(ctx, t.table)
	return s, err
}

func (t *Traffic) recordAudit(s snapshot, primary bool) {
	t.options.History.Append(history.Entry{Audit: &history.Audit{
		Traffic: t.options.ID, Server: s.party, Primary: primary, Rows: s.rows, Committing: s.committing,
	}})
}

// retry returns nil once try does, or else its last error before ctx ended.
func retry(ctx context.Context, try func() error) error {
	last := try()
	for last != nil && sleep.For(ctx, auditInterval) == nil {
		if err := try(); err == nil || ctx.Err() == nil {
			last = err
		}
	}
	return last
}
