package traffic

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/history"
)

// Servers is what the run knows of its pods. It is safe for concurrent use.
type Servers interface {
	// Locate gives the way to a party's server, past every link fault, with the account
	// that the party itself suggests. port is where the Service leads, or 0 behind a proxy.
	Locate(party history.Party, port uint16) (database.Server, error)
	// Login applies the step's account and TLS. It is called for every connection, since Secrets change.
	Login(server database.Server) (database.Server, error)
	// Members lists those that may hold the rows. named says that the step chose them.
	Members() (members []history.Party, named bool)
	// PartyAt says who has an address, or nothing.
	PartyAt(address netip.Addr) history.Party
}

var (
	errNoEndpoints = errors.New("the Service has no ready pod")
	errReadOnly    = errors.New("the server is read-only")
)

// visit is an administrator's connection to one party.
type visit struct {
	database.Admin
	party history.Party
	// ports holds those from which the connection was made.
	ports *sync.Map
}

// identify also reports whether a proxy stands between, by the port at which the server sees its client.
func (v visit) identify(ctx context.Context) (instance database.Instance, relayed bool, err error) {
	identity, err := v.Identify(ctx)
	_, ours := v.ports.Load(identity.ClientPort)
	return identity.Instance, identity.ClientPort != 0 && !ours, err
}

func (v visit) requireWritable(ctx context.Context) error {
	readOnly, err := v.ReadOnly(ctx)
	if err == nil && readOnly {
		return errReadOnly
	}
	return err
}

type visitor func(context.Context, visit) error

// onPrimary calls use for the first writable server behind the Service, and returns the way there.
func (t *Traffic) onPrimary(ctx context.Context, use visitor) (entrance backend, err error) {
	err = errNoEndpoints
	for _, b := range t.service.endpoints() {
		err = t.asAdmin(ctx, b.party, b.address.Port(), func(ctx context.Context, v visit) error {
			if err := t.detectProxy(ctx, v); err != nil {
				return err
			}
			if t.service.proxied.Load() {
				return t.behindProxy(ctx, v, use)
			}
			if err := v.requireWritable(ctx); err != nil {
				return err
			}
			return use(ctx, v)
		})
		if err == nil {
			return b, nil
		}
	}
	return backend{}, err
}

// asAdmin connects to a party's server. port is as for [Servers.Locate].
func (t *Traffic) asAdmin(ctx context.Context, party history.Party, port uint16, use visitor) error {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	v, err := t.administer(ctx, party, port)
	if err == nil {
		defer v.Close()
		err = use(ctx, v)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s does not answer", party)
	case t.options.Driver.IsLoginDenied(err) && v.Admin == nil:
		return fmt.Errorf("%s: %w%s", party, err, t.options.LoginAdvice)
	}
	return fmt.Errorf("%s: %w", party, err)
}

func (t *Traffic) administer(ctx context.Context, party history.Party, port uint16) (visit, error) {
	v := visit{party: party, ports: &sync.Map{}}
	server, err := t.options.Servers.Locate(party, port)
	if err == nil {
		server, err = t.options.Servers.Login(server)
	}
	if err != nil {
		return v, err
	}
	dial, ports := server.Dial, v.ports
	server.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		conn, err := dial(ctx, address)
		if err != nil {
			return nil, err
		}
		if local, err := netip.ParseAddrPort(conn.LocalAddr().String()); err == nil {
			ports.Store(local.Port(), true)
		}
		return conn, nil
	}
	v.Admin, err = t.options.Driver.Administer(ctx, server)
	return v, err
}

// note keeps a remark for Notes, once.
func (t *Traffic) note(format string, args ...any) {
	t.noting.Lock()
	defer t.noting.Unlock()
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
}

// Notes returns what has weakened the test since the last call.
func (t *Traffic) Notes() []string {
	t.noting.Lock()
	defer t.noting.Unlock()
	fresh := t.notes[t.told:]
	t.told = len(t.notes)
	return slices.Clone(fresh)
}

// Note adds to Notes, unless it has been said.
func (t *Traffic) Note(text string) { t.note("%s", text) }
