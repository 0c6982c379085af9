package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/controllers/internal/gtid"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

const (
	snapshotDir = "snapshot"
	logDir      = "log"
	// patience is how long a member may be silent, or send nothing new.
	patience = time.Minute
	// poll separates two looks at a server, which announces no changes.
	poll = 50 * time.Millisecond
)

// A peer is a member, with a session that shows whether it is still the same server.
type peer struct {
	*mysqld.Session
	source mysqld.Source
	status *mysqld.Status
}

func (p *peer) refresh(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	p.status, err = p.Status(ctx)
	return err
}

// A taking is a backup in the making.
type taking struct {
	Order
	keys mysqld.Keys
	// own is the server beside the Job, and authorityFile its path of what vouches for the members.
	own           *mysqld.Session
	authorityFile string
}

func (o Order) take(ctx context.Context, to store, passwords mysqld.Passwords) error {
	earlier, err := readCatalog(ctx, to)
	if err != nil {
		return err
	}
	authority, err := os.ReadFile(filepath.Join(AuthorityDir, mysqld.AuthorityKey))
	if err != nil {
		return err
	}
	t := &taking{Order: o, keys: mysqld.Keys{Passwords: passwords, Authority: string(authority)}}
	if t.own, err = mysqld.Connect(ctx, beside(passwords), mysqld.Root); err != nil {
		return err
	}
	defer t.own.Close()
	status, err := t.own.Status(ctx)
	if err != nil {
		return err
	}
	t.authorityFile = status.AuthorityFile
	m, err := t.copy(ctx, earlier)
	if err != nil {
		return err
	}

	log := klog.FromContext(ctx)
	log.Info("Storing the backup", "time", m.Time)
	if err := sweep(ctx, to); err != nil {
		return err
	}
	if err := upload(ctx, to, m.file(snapshotFile), filepath.Join(WorkDir, snapshotDir)); err != nil {
		return err
	}
	if err := upload(ctx, to, m.file(logFile), filepath.Join(WorkDir, logDir)); err != nil {
		return err
	}
	if err := m.store(ctx, to); err != nil {
		return err
	}
	if err := m.confirm(ctx, to); err != nil {
		return err
	}
	log.Info("Removing old backups")
	kept, err := append(earlier, m).prune(ctx, to, o.Keep)
	if err == nil {
		log.Info("Backed up", "restorable", kept.String())
	}
	return err
}

// meet logs in to whichever member is behind one of the cluster's Services.
func (t *taking) meet(ctx context.Context, service string) (*peer, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	session, err := mysqld.Connect(limited, mysqld.Access{Keys: t.keys, Host: t.Cluster + service, Name: t.Cluster}, mysqld.Monitor)
	if err != nil {
		return nil, err
	}
	p := &peer{Session: session}
	if err := p.refresh(ctx); err != nil {
		session.Close()
		return nil, err
	}
	host := fmt.Sprintf("%s-%d.%[1]s", t.Cluster, mysqld.Ordinal(p.status.ServerID))
	p.source = mysqld.Source{Host: host, Encrypted: true, AuthorityFile: t.authorityFile}
	return p, nil
}

// copy brings the snapshot and the log into WorkDir.
func (t *taking) copy(ctx context.Context, earlier catalog) (m manifest, err error) {
	service := "-replica"
	if t.Lone {
		service = "-primary"
	}
	donor, err := t.meet(ctx, service)
	if err != nil {
		return m, err
	}
	defer donor.Close()
	m = manifest{Format: format, Held: donor.status.Executed}
	klog.FromContext(ctx).Info("Taking a snapshot", "from", donor.source.Host)
	if err := t.own.Snapshot(ctx, donor.source, filepath.Join(WorkDir, snapshotDir)); err != nil {
		return m, err
	}
	if err := donor.refresh(ctx); err != nil {
		return m, err
	}
	if !donor.status.Executed.Contains(m.Held) {
		return m, fmt.Errorf("%s has lost data meanwhile", donor.source.Host)
	}

	primary, err := t.meet(ctx, "-primary")
	if err != nil {
		return m, err
	}
	defer primary.Close()
	if m.Time, err = primary.agree(ctx, donor.status.Executed); err != nil {
		return m, err
	}
	m.Executed = primary.status.Executed

	source, from := donor, m.Held
	if len(earlier) > 0 {
		last := earlier[len(earlier)-1]
		if !last.Time.Before(m.Time) {
			return m, fmt.Errorf("the store has a backup of %s, which the primary's clock has yet to reach", last.Time)
		}
		if keeper := keeperOfLog(last, donor, primary); keeper != nil {
			source, from, m.Follows = keeper, last.Held, last.Time
		} else {
			klog.FromContext(ctx).Info("No member has the log since the last backup, so no time between the two can be restored", "last", last.Time)
		}
	}
	klog.FromContext(ctx).Info("Copying the log", "from", source.source.Host)
	return m, t.receive(ctx, source.source, from, m.Executed)
}

// agree waits until the primary has executed what a replica has, which may else be errant.
// It returns a time before which the primary has acknowledged nothing but what its status shows.
func (p *peer) agree(ctx context.Context, held gtid.Set) (at time.Time, err error) {
	err = wait.PollUntilContextTimeout(ctx, poll, patience, true, func(ctx context.Context) (_ bool, err error) {
		if at, err = p.Clock(ctx); err != nil {
			return false, err
		}
		if err := p.refresh(ctx); err != nil {
			return false, err
		}
		if !p.status.Writable {
			return false, fmt.Errorf("%s is no longer the primary", p.source.Host)
		}
		return p.status.Executed.Contains(held), nil
	})
	if err != nil {
		return at, fmt.Errorf("wait for the primary to have all that the snapshot has: %w", err)
	}
	return at, nil
}

// keeperOfLog returns a member that can send all that came after a backup's snapshot, or nil.
func keeperOfLog(last manifest, donor, primary *peer) *peer {
	for _, p := range []*peer{donor, primary} {
		// Otherwise the backup is a namesake's, or the log has been purged.
		if primary.status.Executed.Contains(last.Executed) && last.Held.Contains(p.status.Purged) {
			return p
		}
	}
	return nil
}

// receive has the Job's server fetch, as a replica that applies nothing, what lies between two sets.
func (t *taking) receive(ctx context.Context, source mysqld.Source, from, to gtid.Set) error {
	if err := t.own.Pretend(ctx, from); err != nil {
		return err
	}
	if err := t.own.Repoint(ctx, source, patience); err != nil {
		return err
	}
	if err := t.own.StartReceiver(ctx, false, patience); err != nil {
		return err
	}
	if err := t.awaitLog(ctx, to); err != nil {
		return fmt.Errorf("copy the log from %s: %w", source.Host, err)
	}
	if err := t.own.StopReceiver(ctx); err != nil {
		return err
	}
	_, err := moveLog(ScratchRelayLog, filepath.Join(WorkDir, logDir, "relay"))
	return err
}

func (t *taking) awaitLog(ctx context.Context, goal gtid.Set) error {
	position, moved := "", time.Now()
	return wait.PollUntilContextCancel(ctx, poll, true, func(ctx context.Context) (bool, error) {
		status, err := t.own.Status(ctx)
		switch {
		case err != nil:
			return false, err
		case status.Holds().Contains(goal):
			return true, nil
		case status.Channel.ReceiverError != 0:
			return false, fmt.Errorf("the receiver has met error %d", status.Channel.ReceiverError)
		case status.Channel.Position != position:
			position, moved = status.Channel.Position, time.Now()
		case time.Since(moved) >= patience:
			return false, errors.New("nothing has come for " + patience.String())
		}
		return false, nil
	})
}
