package mysqld

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// listenInterval is how often a starting server is dialled. It listens for longer
// than that before it accepts, so its greeting is still seen at once.
const listenInterval = 10 * time.Millisecond

// Dialer connects over TCP.
type Dialer func(context.Context, netip.AddrPort) (net.Conn, error)

// Server is the way to a running mysqld, and an account there that may do anything.
type Server struct {
	Address        netip.AddrPort
	Dial           Dialer
	User, Password string
}

// ServerOf gives a container's server, with root's password from its [Environment].
func ServerOf(spec cri.Spec) (Server, error) {
	env, err := Environment(spec)
	return Server{Address: netip.AddrPortFrom(spec.BindIP, Port(spec)), Dial: spec.Host.Dial, User: "root", Password: lookUp(env, "MYSQL_ROOT_PASSWORD")}, err
}

// Open connects. A query may hold several statements. The caller closes the result.
func (s Server) Open(ctx context.Context) (*sql.DB, error) {
	config := rootConfig("tcp", s.Address.String(), s.Password)
	config.User = s.User
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) { return s.Dial(ctx, s.Address) }
	// The server may insist on TLS. It is on this machine, with a certificate of its own making.
	config.TLSConfig = "preferred"
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	if err := db.PingContext(ctx); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("connecting to MySQL as %s: %w", s.User, err)
	}
	return db, nil
}

func rootConfig(protocol, address, password string) *mysql.Config {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd = protocol, address, "root", password
	config.Logger, config.MultiStatements = &mysql.NopLogger{}, true
	return config
}

// AwaitGreeting reports true once a server on loopback accepts connections, or false once stop is closed.
func AwaitGreeting(addr netip.AddrPort, stop <-chan struct{}) bool {
	return awaitGreeting(context.Background(), func(ctx context.Context) (net.Conn, error) { return network.DialLoopback(ctx, addr) }, stop)
}

func awaitGreeting(ctx context.Context, dial func(context.Context) (net.Conn, error), stop <-chan struct{}) bool {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	watching.Go(func() {
		select {
		case <-stop:
			cancel()
		case <-ctx.Done():
		}
	})
	for !greets(ctx, dial) {
		select {
		case <-time.After(listenInterval):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func greets(ctx context.Context, dial func(context.Context) (net.Conn, error)) bool {
	conn, err := dial(ctx)
	if err != nil {
		return false
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, err = conn.Read(make([]byte, 256))
	return err == nil
}
