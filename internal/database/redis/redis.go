// Package redis is the harness's client of Redis and Valkey. The rows are a sorted set.
package redis

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	driver "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/seatrial/seatrial/internal/database"
)

// Database is Redis 6 or later, or Valkey, but not in cluster mode.
type Database struct{}

// Marks implements [database.Database].
func (Database) Marks() database.Marks {
	return database.Marks{Names: []string{"redis", "valkey"}, Port: 6379}
}

// StockAccount implements [database.Database]. The stock images have no variable for a password, so these are the customary ones.
func (Database) StockAccount(getenv func(string) string) database.Account {
	return database.Account{Password: cmp.Or(getenv("REDIS_PASSWORD"), getenv("VALKEY_PASSWORD"), getenv("REDISCLI_AUTH"))}
}

// socket knows when the driver has closed it, as that does after READONLY.
type socket struct {
	net.Conn
	// raw is below any TLS, so closing it never waits.
	raw    net.Conn
	closed atomic.Bool
}

func (s *socket) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	return s.raw.Close()
}

// connection is a driver with one socket, which sends each command once and has no timeout.
type connection struct {
	client *driver.Client
	socket *socket
}

// The versions of the protocol. Proxies know the older, and only the newer tells a map from a list.
const resp2, resp3 = 2, 3

func connect(ctx context.Context, server database.Server, protocol int) (connection, error) {
	c, err := open(ctx, server, protocol)
	if err != nil {
		return c, fmt.Errorf("connecting to Redis as %s: %w", cmp.Or(server.User, "default"), err)
	}
	return c, nil
}

func open(ctx context.Context, server database.Server, protocol int) (connection, error) {
	number, err := strconv.ParseUint(cmp.Or(server.Database, "0"), 10, 31)
	if err != nil {
		return connection{}, fmt.Errorf("its databases have numbers, and %q is none", server.Database)
	}
	raw, err := server.Dial(ctx, server.Address)
	if err != nil {
		return connection{}, err
	}
	s := &socket{Conn: raw, raw: raw}
	if server.TLS != nil {
		secured := tls.Client(raw, server.TLS)
		if err := secured.HandshakeContext(ctx); err != nil {
			_ = s.Close()
			return connection{}, err
		}
		s.Conn = secured
	}
	var once sync.Once
	c := connection{socket: s, client: driver.NewClient(&driver.Options{
		Addr: server.Address.String(), Protocol: protocol, DB: int(number),
		Username: server.User, Password: server.Password, AuthEmptyPassword: server.User != "",
		Dialer: func(context.Context, string, string) (conn net.Conn, err error) {
			err = net.ErrClosed
			once.Do(func() { conn, err = s, nil })
			return conn, err
		},
		MaxRetries: -1, DialerRetries: 1, ReadTimeout: -1, WriteTimeout: -1, ConnMaxIdleTime: -1, PoolSize: 1, PipelinePoolSize: -1,
		DisableIdentity: true, MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})}
	// The driver logs in before its first command. Any other complaint is for the commands that follow.
	if _, err := c.do(ctx, "PING"); err != nil && (s.closed.Load() || !isAnswer(err) || (Database{}).IsLoginDenied(err)) {
		_ = c.Close()
		return connection{}, err
	}
	return c, nil
}

func (c connection) Close() error {
	defer c.socket.Close()
	return c.client.Close()
}

// do sends a command. The connection ends if ctx does first.
func (c connection) do(ctx context.Context, words ...any) (*driver.Cmd, error) {
	if c.socket.closed.Load() {
		return nil, net.ErrClosed
	}
	defer context.AfterFunc(ctx, func() { _ = c.socket.Close() })()
	reply := c.client.Do(context.WithoutCancel(ctx), words...)
	if reply.Err() != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return reply, reply.Err()
}

// text sends a command that a proxy may not know, or an account may not use. The answer is then empty.
func (c connection) text(ctx context.Context, words ...any) (string, error) {
	reply, err := c.do(ctx, words...)
	switch {
	case hasPrefix(err, "NOPERM", "ERR"):
		return "", nil
	case err != nil:
		return "", err
	}
	return reply.Text()
}

func (c connection) info(ctx context.Context, section string) (map[string]string, error) {
	text, err := c.text(ctx, "INFO", section)
	return infoFields(text), err
}

func infoFields(text string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, found := strings.Cut(strings.TrimSpace(line), ":"); found && !strings.HasPrefix(name, "#") {
			fields[name] = value
		}
	}
	return fields
}

func (c connection) instance(ctx context.Context) (database.Instance, error) {
	fields, err := c.info(ctx, "server")
	return database.Instance(fields["run_id"]), err
}

// ReadOnly asks with HELLO, which every account may use.
func (c connection) ReadOnly(ctx context.Context) (bool, error) {
	reply, err := c.do(ctx, "HELLO", resp2)
	if hasPrefix(err, "ERR", "NOPROTO") {
		fields, err := c.info(ctx, "replication")
		return fields["role"] == "slave", err
	}
	if err != nil {
		return false, err
	}
	pairs, err := reply.Slice()
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i] == "role" {
			return pairs[i+1] != "master", nil
		}
	}
	return false, err
}

func keyName(t database.Table) string { return fmt.Sprintf("seatrial_traffic_%d", t.ID) }

func (c connection) numbers(ctx context.Context, words ...any) ([]int64, error) {
	reply, err := c.do(ctx, words...)
	if err != nil {
		return nil, err
	}
	return reply.Int64Slice()
}
