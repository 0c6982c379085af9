package clustering

import (
	"context"
	"fmt"
	"maps"
	"time"

	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/controllers/internal/mysqld"
	"github.com/seatrial/seatrial/controllers/supervisor"
)

// A link is a loop's one session with a member's server. A pass acts through the
// session by which it observed, or not at all; and a session is used only after
// it has ended all other operators' sessions. So whatever a deposed operator
// still sends is either seen by its successor or never takes effect.
//
// A server is waited for once. After that it is dialled in the background, so
// that it delays no further pass.
type link struct {
	ordinal int
	dial    dialer
	timeout time.Duration
	wake    func(origin string)

	name string
	to   mysqld.Access
	// At most one of the next three is set.
	session          session
	dialing, cloning *job
	donor            string
	// trouble is why the server last failed to answer, until it answers again.
	trouble string
	// littered is set once a clone has failed on what an earlier one left.
	littered bool
}

// A job is work in the background. Its results may be read once done is closed.
type job struct {
	cancel  context.CancelFunc
	done    chan struct{}
	session session
	err     error
}

// start runs work as a job, and wakes the loop if that succeeds.
func (l *link) start(ctx context.Context, origin string, work func(context.Context) (session, error)) *job {
	ctx, cancel := context.WithCancel(ctx)
	j := &job{cancel: cancel, done: make(chan struct{})}
	wake := l.wake
	go func() {
		defer cancel()
		j.session, j.err = work(ctx)
		close(j.done)
		if j.err == nil {
			wake(origin)
		}
	}()
	return j
}

func (j *job) finished() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *job) abandon() {
	if j == nil {
		return
	}
	j.cancel()
	<-j.done
	if j.session != nil {
		j.session.Close()
	}
}

// reset closes the session and ends what runs in the background.
func (l *link) reset() {
	l.dialing.abandon()
	l.cloning.abandon()
	if l.session != nil {
		l.session.Close()
	}
	l.session, l.dialing, l.cloning, l.to, l.trouble, l.littered = nil, nil, nil, mysqld.Access{}, "", false
}

// aim points the link at a member's pod, and begins to dial if there is need.
func (l *link) aim(ctx context.Context, m member, donor string, to mysqld.Access) {
	// A session hands on the passwords that it was opened with.
	if !m.running || to.Host != l.to.Host || !maps.Equal(to.Passwords, l.to.Passwords) || l.cloning != nil && donor != l.donor {
		l.reset()
	}
	if !m.running || to.Passwords == nil {
		return
	}
	l.name, l.to = m.name, to
	if l.cloning != nil && l.cloning.finished() {
		l.cloning, l.littered = nil, mysqld.Littered(l.cloning.err)
	}
	if l.dialing != nil && l.dialing.finished() {
		l.collect(ctx)
	}
	if l.session == nil && l.dialing == nil && l.cloning == nil {
		l.redial(ctx)
	}
}

func (l *link) redial(ctx context.Context) {
	dial, ordinal, to, timeout := l.dial, l.ordinal, l.to, l.timeout
	l.dialing = l.start(ctx, l.name+" answers", func(ctx context.Context) (session, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		s, err := dial(ctx, to)
		if err != nil {
			return nil, err
		}
		if err := takeOver(ctx, s, ordinal); err != nil {
			s.Close()
			return nil, err
		}
		return s, nil
	})
}

// takeOver makes a session the only one that acts on a server. It first checks
// that the server is the member's, as a pod's address may have passed to another.
func takeOver(ctx context.Context, s session, ordinal int) error {
	status, err := s.Status(ctx)
	if err != nil {
		return err
	}
	if status.ServerID != mysqld.ServerID(ordinal) {
		return fmt.Errorf("the server at its address has the server_id %d, and so is another member", status.ServerID)
	}
	return s.EndRivals(ctx, supervisor.CheckLease)
}

// collect waits for the dial in progress.
func (l *link) collect(ctx context.Context) {
	j := l.dialing
	<-j.done
	l.session, l.dialing = j.session, nil
	if j.err != nil {
		l.blame(ctx, j.err)
	}
}

func (l *link) blame(ctx context.Context, err error) {
	// The network has many ways to say the same thing.
	trouble := "silence"
	if !mysqld.Disconnected(err) {
		trouble = err.Error()
	}
	if ctx.Err() == nil && trouble != l.trouble {
		klog.FromContext(ctx).Info("A member does not answer", "member", l.name, "cause", err.Error())
	}
	l.trouble = trouble
}

// read returns what the server says, or nil.
func (l *link) read(ctx context.Context) (status *mysqld.Status, cloning bool) {
	if l.session != nil {
		if status = l.ask(ctx); status != nil {
			return status, false
		}
		l.redial(ctx)
	}
	if l.dialing != nil && l.trouble == "" {
		if l.collect(ctx); l.session != nil {
			status = l.ask(ctx)
		}
	}
	return status, l.cloning != nil
}

// ask drops the session if it fails. A session that was merely closed says
// nothing about the server, which is then worth waiting for again.
func (l *link) ask(ctx context.Context) *mysqld.Status {
	limited, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	status, err := l.session.Status(limited)
	if err == nil {
		l.trouble = ""
		return status
	}
	l.session.Close()
	l.session = nil
	if limited.Err() != nil || !mysqld.Disconnected(err) {
		l.blame(ctx, err)
	}
	return nil
}

// clone gives the session to a clone in the background, which announces its outcome.
func (l *link) clone(ctx context.Context, donor mysqld.Source, announce func(event)) {
	s, name := l.session, l.name
	l.session, l.donor = nil, donor.Host
	l.cloning = l.start(ctx, l.name+" is cloned", func(ctx context.Context) (session, error) {
		defer s.Close()
		err := s.Clone(ctx, donor)
		if err != nil {
			announce(event{cloneFailed, fmt.Sprintf("%s: %v", name, err)})
		} else {
			announce(event{cloneSucceeded, name + " has a copy of the primary, and restarts"})
		}
		return nil, err
	})
}
