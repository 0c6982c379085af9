package network

import (
	"context"
	"errors"
	"io"
	"net"
	"time"
)

// acceptPause is the rest after a failed accept, which is usually for want of descriptors.
const acceptPause = 10 * time.Millisecond

// acceptor is a running accept loop.
type acceptor struct {
	listener net.Listener
	done     chan struct{}
}

// Serve calls serve for each connection that a listener accepts, in a goroutine that
// Close waits for. It takes over the listener.
func (l *Links) Serve(listener net.Listener, serve func(net.Conn)) io.Closer {
	return l.accept(listener, serve, func(error) {})
}

// accept serves each connection in a goroutine of its own until the listener or
// the network is closed, and then calls stopped.
func (l *Links) accept(listener net.Listener, serve func(net.Conn), stopped func(error)) *acceptor {
	a := &acceptor{listener: listener, done: make(chan struct{})}
	loop := func() {
		defer close(a.done)
		defer context.AfterFunc(l.ctx, func() { _ = listener.Close() })()
		for {
			conn, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				stopped(err)
				return
			case err != nil:
				time.Sleep(acceptPause)
			case !l.spawn(func() { serve(conn) }):
				reset(conn)
			}
		}
	}
	if !l.spawn(loop) {
		_ = listener.Close()
		loop()
	}
	return a
}

// Close stops accepting. It may be called more than once.
func (a *acceptor) Close() error {
	err := a.listener.Close()
	<-a.done
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}
