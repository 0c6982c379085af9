//go:build linux

package namespaces

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/network/namespaces/holder"
)

// place makes this process's sockets in one namespace.
type place struct {
	holder *holder.Holder
	holder.Place
}

// exchange is a Control function for package net. It puts a socket from the namespace
// in the place of the one that net has just made, before that is bound or connected.
func (p place) exchange(kind int) func(_, _ string, raw syscall.RawConn) error {
	return func(_, _ string, raw syscall.RawConn) error {
		reply, err := p.holder.Do(holder.Socket{Place: p.Place, Type: kind})
		if err != nil {
			return err
		}
		defer reply.File.Close()
		controlErr := raw.Control(func(fd uintptr) {
			err = errors.Join(
				unix.Dup3(int(reply.File.Fd()), int(fd), unix.O_CLOEXEC),
				unix.SetNonblock(int(fd), true),
				unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEADDR, 1),
			)
		})
		return errors.Join(controlErr, err)
	}
}

func (p place) dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	dialer := net.Dialer{KeepAlive: -1, Control: p.exchange(unix.SOCK_STREAM)}
	return dialer.DialContext(ctx, "tcp4", address.String())
}

func (p place) listen(address netip.AddrPort) (net.Listener, error) {
	config := net.ListenConfig{KeepAlive: -1, Control: p.exchange(unix.SOCK_STREAM)}
	config.SetMultipathTCP(false)
	return config.Listen(context.Background(), "tcp4", address.String())
}

func (p place) listenUDP(address netip.AddrPort) (net.PacketConn, error) {
	config := net.ListenConfig{Control: p.exchange(unix.SOCK_DGRAM)}
	return config.ListenPacket(context.Background(), "udp4", address.String())
}
