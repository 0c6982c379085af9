package network

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	readSize = 32 << 10
	// window bounds the bytes in flight in one direction, as TCP's does. Beyond it
	// the sender blocks.
	window = 16 << 20
)

// relay joins two connections through a link until both directions have ended.
// It closes both.
func (l *Links) relay(k *link, caller, server net.Conn) {
	l.mu.Lock()
	l.open[k] = struct{}{}
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, k)
	}()

	ctx, cancel := context.WithCancel(l.ctx)
	var running sync.WaitGroup
	talk := &Conversation{links: l, link: k, resetCaller: func() { reset(caller) }, resetServer: func() { reset(server) }}
	streams := []*stream{
		newStream(talk, toServer, caller, server),
		newStream(talk, toCaller, server, caller),
	}
	for _, s := range streams {
		running.Go(func() { s.read(ctx) })
		running.Go(func() { s.drain(ctx) })
	}
	for _, s := range streams {
		select {
		case <-s.ended:
		case <-ctx.Done():
		}
	}
	cancel()
	if talk.Doomed() {
		reset(caller)
	}
	_ = caller.Close()
	_ = server.Close()
	running.Wait()
}

// segment is bytes in flight, or, if end is set, the end of the stream.
type segment struct {
	data []byte
	end  error
	sent time.Time
}

// stream is one direction of a relay.
type stream struct {
	*Conversation
	way      direction
	from, to net.Conn
	// end closes ended, once nothing more will be delivered.
	ended        chan struct{}
	end          func()
	queued, room chan struct{}

	mu sync.Mutex
	// queue keeps a segment until it has been delivered, so that an empty queue
	// means that the next one cannot overtake.
	queue    []segment
	inFlight int
}

func newStream(talk *Conversation, way direction, from, to net.Conn) *stream {
	ended := make(chan struct{})
	return &stream{
		Conversation: talk, way: way, from: from, to: to,
		ended: ended, end: sync.OnceFunc(func() { close(ended) }),
		queued: make(chan struct{}, 1), room: make(chan struct{}, 1),
	}
}

// read takes in what the sender writes. On an unimpaired link it delivers that
// itself, which spares a copy and a change of goroutine.
func (s *stream) read(ctx context.Context) {
	buffer := make([]byte, readSize)
	for {
		n, err := s.from.Read(buffer)
		if n > 0 {
			if state, _ := s.links.condition(s.link, s.way); state != (condition{}) || s.pending() > 0 || s.Doomed() {
				s.push(segment{data: slices.Clone(buffer[:n])})
			} else {
				s.deliver(buffer[:n])
			}
		}
		if err != nil {
			s.push(segment{end: err})
			return
		}
		for s.pending() >= window {
			select {
			case <-s.room:
			case <-ctx.Done():
				return
			}
		}
	}
}

// deliver drops what a receiver that has gone cannot take. The sender learns of
// that only through the opposite stream, whose link may be cut.
func (s *stream) deliver(data []byte) {
	if _, err := s.to.Write(data); err != nil {
		s.end()
	}
}

// drain delivers queued segments as the link lets them through.
func (s *stream) drain(ctx context.Context) {
	defer s.end()
	for {
		next, ok := s.peek()
		if !ok {
			select {
			case <-s.queued:
				continue
			case <-ctx.Done():
				return
			}
		}
		if _, err := s.links.cross(ctx, s.link, s.way, next.sent); err != nil {
			return
		}
		if next.end != nil {
			// Each end of a doomed connection gets its reset when that is due.
			if !s.Doomed() || s.way == toServer && errors.Is(next.end, io.EOF) {
				finish(s.to, next.end)
			}
			return
		}
		if s.way == toServer && s.Request(next.data) || s.way == toCaller && s.Reply() {
			s.deliver(next.data)
		}
		s.pop()
	}
}

func (s *stream) pending() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inFlight
}

func (s *stream) push(next segment) {
	next.sent = time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, next)
	s.inFlight += len(next.data)
	signal(s.queued)
}

func (s *stream) peek() (segment, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		return segment{}, false
	}
	return s.queue[0], true
}

func (s *stream) pop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight -= len(s.queue[0].data)
	s.queue[0] = segment{}
	s.queue = s.queue[1:]
	signal(s.room)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// finish passes on the way in which the other side ended: a close or a reset.
func finish(conn net.Conn, end error) {
	socket, ok := conn.(interface{ CloseWrite() error })
	if ok && (errors.Is(end, io.EOF) || errors.Is(end, io.ErrClosedPipe)) {
		_ = socket.CloseWrite()
		return
	}
	reset(conn)
}

func reset(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}
