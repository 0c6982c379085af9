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
)

// listenInterval is how often a starting server is dialled. It listens for longer
// than that before it accepts, so its greeting is still seen at once.
const listenInterval = 10 * time.Millisecond

// Open connects to a server as root, with the password in its container's
// [Environment]. A query may hold several statements. The caller closes the result.
func Open(ctx context.Context, addr netip.AddrPort, env []string) (*sql.DB, error) {
	config := rootConfig("tcp", addr.String(), lookUp(env, "MYSQL_ROOT_PASSWORD"))
	// The server may insist on TLS. It is on loopback, with a certificate of its own making.
	config.TLSConfig = "preferred"
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	if err := db.PingContext(ctx); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("connecting to MySQL as root: %w", err)
	}
	return db, nil
}

func rootConfig(network, address, password string) *mysql.Config {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd = network, address, "root", password
	config.Logger, config.MultiStatements = &mysql.NopLogger{}, true
	return config
}

// AwaitGreeting reports true once a server accepts connections, or false once stop is closed.
func AwaitGreeting(addr netip.AddrPort, stop <-chan struct{}) bool {
	return awaitGreeting(context.Background(), "tcp", addr.String(), stop)
}

func awaitGreeting(ctx context.Context, network, address string, stop <-chan struct{}) bool {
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
	for !greets(ctx, network, address) {
		select {
		case <-time.After(listenInterval):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func greets(ctx context.Context, network, address string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return false
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, err = conn.Read(make([]byte, 256))
	return err == nil
}
