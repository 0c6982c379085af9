//go:build linux

package holder

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/seatrial/seatrial/internal/host/userns"
)

var task = userns.NewTask("network", serve)

// state is all that the holder holds.
type state struct {
	mu      sync.Mutex
	routers map[int]*router
	// closing counts the sockets that are being closed.
	closing sync.WaitGroup
}

func serve(args []string) error {
	// Its error stream has no reader once the harness has died. A signal that is caught, and not ignored, is not passed on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	registerCalls()
	// Descriptor 0 stays taken: given to a netlink library as a namespace, it would mean none.
	conn, err := net.FileConn(os.Stdin)
	if err != nil {
		return err
	}
	line := conn.(*net.UnixConn)
	s := &state{routers: map[int]*router{}}
	var calls sync.WaitGroup
	for {
		files, err := receiveFiles(line)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			break
		}
		// A call whose socket was lost for want of descriptors fails on the harness's side.
		if len(files) > 0 {
			calls.Go(func() { s.answer(files[0], files[1:]) })
		}
	}
	calls.Wait()
	defer s.closing.Wait()
	return errors.Join(killResidents(isOurs), os.RemoveAll(args[0]))
}

// answer has nobody to tell if the caller has gone.
func (s *state) answer(socket *os.File, files []*os.File) {
	defer closeAll(files)
	conn, err := connOf(socket)
	if err != nil {
		return
	}
	defer conn.Close()
	var call Call
	var reply Reply
	if err = gob.NewDecoder(conn).Decode(&call); err == nil {
		reply, err = call.do(s, files)
	}
	answer := envelope{PID: reply.PID, Felt: reply.Felt, Listens: reply.Listens}
	if err != nil {
		answer.Error = err.Error()
		errors.As(err, &answer.Errno)
	}
	var returned []*os.File
	if reply.File != nil {
		defer reply.File.Close()
		returned = append(returned, reply.File)
	}
	if sendFiles(conn, returned...) == nil {
		_ = gob.NewEncoder(conn).Encode(answer)
	}
}

// withRouter calls use while nothing else changes the router.
func (s *state) withRouter(id int, use func(*router) error) error {
	s.mu.Lock()
	r := s.routers[id]
	s.mu.Unlock()
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
	}
	if r == nil || r.closed {
		return errors.New("the run's network has been closed")
	}
	return use(r)
}

// Place is the namespace of a router's host or, without Host, of the router itself.
type Place struct {
	Router int
	Host   netip.Addr
}

// at runs work on a thread of its own in the place's network namespace.
func (s *state) at(place Place, work func() error) error {
	var own namespace
	err := s.withRouter(place.Router, func(r *router) (err error) {
		found := r.namespace
		if place.Host.IsValid() {
			if found = r.hosts[place.Host]; found.File == nil {
				return fmt.Errorf("%s has left the network", place.Host)
			}
		}
		own, err = found.duplicate()
		return err
	})
	if err != nil {
		return err
	}
	defer own.Close()
	return own.run(work)
}
