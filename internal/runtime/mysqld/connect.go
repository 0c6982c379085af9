package mysqld

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// listenInterval is how often a starting server is dialled. It listens for longer
// than that before it accepts, so its greeting is still seen at once.
const listenInterval = 10 * time.Millisecond

// Server is the way to a running mysqld, and an account there that may do anything.
type Server = database.Server

// ServerOf gives a container's server, with root's password from its [Environment].
func ServerOf(spec cri.Spec) (Server, error) {
	env, err := Environment(spec)
	endpoint := database.Endpoint{Address: netip.AddrPortFrom(spec.BindIP, Port(spec)), Dial: spec.Host.Dial}
	return Server{Endpoint: endpoint, User: "root", Password: lookUp(env, "MYSQL_ROOT_PASSWORD")}, err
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
