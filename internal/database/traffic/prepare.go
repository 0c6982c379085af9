package traffic

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/host/sleep"
)

// login is how the clients log in, and where they write.
type login struct {
	table database.Table
	// suggested is the account that the pod behind the Service suggests.
	suggested database.Account
	// user is the table's own, if it has one.
	user string
}

// prepare makes the table and the user on the primary, once: a cluster that loses
// them has lost the rows too. Until then, writes count as refused.
func (t *Traffic) prepare(w *workload) bool {
	for t.login.Load() == nil {
		began := time.Now()
		err := t.tryToPrepare(w.sending)
		if err == nil {
			break
		}
		// An attempt that Stop cut short says nothing about the server.
		if w.sending.Err() != nil {
			return false
		}
		(&client{traffic: t, workload: w}).recordUnsent(backend{}, began, err)
		if sleep.For(w.sending, max(5*statementInterval, t.options.Rest)) != nil {
			return false
		}
	}
	return true
}

func (t *Traffic) tryToPrepare(ctx context.Context) error {
	var prepared database.Prepared
	entrance, err := t.onPrimary(ctx, func(ctx context.Context, v visit) (err error) {
		prepared, err = v.Prepare(ctx, t.table)
		return err
	})
	if err != nil {
		return err
	}
	server, err := t.options.Servers.Locate(entrance.party, entrance.address.Port())
	if err != nil {
		return err
	}
	l := &login{table: t.table, user: prepared.User, suggested: database.Account{User: server.User, Password: server.Password, Database: server.Database}}
	if l.table.Proxied = t.service.proxied.Load(); l.table.Proxied && l.user != "" {
		ctx, cancel := context.WithTimeout(ctx, answerLimit)
		defer cancel()
		switch conn, err := t.connectAs(ctx, server.Endpoint, l); {
		case t.options.Driver.IsLoginDenied(err):
			l.user, prepared.Note = "", "the proxy admits no user of their own"
		case err != nil:
			return err
		default:
			_ = conn.Close()
		}
	}
	if prepared.Note != "" {
		t.note("the clients write as the account that checks their writes, since %s; a read-only server may not refuse that account", prepared.Note)
	}
	t.login.Store(l)
	return nil
}

// connect opens a client's connection, which is subject to the faults.
func (t *Traffic) connect(ctx context.Context, b backend) (database.Client, error) {
	return t.connectAs(ctx, database.Endpoint{Address: b.address, Dial: t.options.Dial}, t.login.Load())
}

func (t *Traffic) connectAs(ctx context.Context, to database.Endpoint, l *login) (database.Client, error) {
	server, err := t.options.Servers.Login(database.Server{Endpoint: to}.As(l.suggested))
	if err != nil {
		return nil, err
	}
	if l.user != "" {
		server.User, server.Password = l.user, l.table.Password
	}
	return t.options.Driver.Connect(ctx, server, l.table)
}
