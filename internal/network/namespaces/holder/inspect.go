//go:build linux

package holder

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/florianl/go-nfqueue/v2"
	"golang.org/x/sys/unix"
)

// The harness is sent each packet in one message, after its number. It answers with the number and a verdict.
const (
	numberSize = 4
	// inspected is how much of a packet the harness gets: enough for a TLS client's handshake.
	inspected = 8 << 10
)

// Inspect has passes decide, in their order, on the packets that a router's rules send to a queue.
// It goes on until stop, which waits for it.
func (h *Holder) Inspect(router int, queue Queue, passes func(packet []byte) bool) (stop func(), err error) {
	conn, far, err := pair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	defer far.Close()
	if _, err := h.Do(lendQueue{Router: router, Queue: queue}, far); err != nil {
		conn.Close()
		return nil, err
	}
	var deciding sync.WaitGroup
	deciding.Go(func() {
		message := make([]byte, numberSize+inspected)
		for {
			n, err := conn.Read(message)
			if err != nil || n < numberSize {
				return
			}
			verdict := byte(nfqueue.NfDrop)
			if passes(message[numberSize:n]) {
				verdict = nfqueue.NfAccept
			}
			// The next read fails too.
			_, _ = conn.Write(append(message[:numberSize], verdict))
		}
	})
	return func() {
		conn.Close()
		deciding.Wait()
	}, nil
}

// lendQueue passes a queue's packets to the socket that comes with the call, for as long as the router lasts.
type lendQueue struct {
	Router int
	Queue  Queue
}

func (c lendQueue) do(s *state, files []*os.File) (Reply, error) {
	if len(files) != 1 {
		return Reply{}, errors.New("the socket for the packets has not arrived")
	}
	return Reply{}, s.withRouter(c.Router, func(r *router) error {
		conn, err := net.FileConn(files[0])
		if err != nil {
			return err
		}
		ctx, stop := context.WithCancel(context.Background())
		queue, err := c.Queue.open(ctx, r.namespace, inspected, func(id uint32, packet []byte) {
			// With no harness to decide, the packet stays where it is.
			_, _ = conn.Write(append(binary.NativeEndian.AppendUint32(nil, id), packet...))
		})
		if err != nil {
			stop()
			conn.Close()
			return fmt.Errorf("inspecting packets needs the kernel's module nfnetlink_queue, which `sudo modprobe` loads: %w", err)
		}
		var obeying sync.WaitGroup
		obeying.Go(func() {
			answer := make([]byte, numberSize+1)
			for {
				if _, err := conn.Read(answer); err != nil {
					return
				}
				// The kernel forgets a packet whose link has gone.
				_ = queue.SetVerdict(binary.NativeEndian.Uint32(answer), int(answer[numberSize]))
			}
		})
		r.filter.lent = append(r.filter.lent, func() error {
			stop()
			conn.Close()
			obeying.Wait()
			return queue.Close()
		})
		return nil
	})
}
