//go:build linux

package network_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
)

// roleVariable makes the test binary play a part in a test, as a process of its own.
const roleVariable = "NETWORK_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "caller":
		call()
	case "listener":
		listen()
	default:
		goleak.VerifyTestMain(m)
	}
}

// call dials each address on its input, says hello, and holds the connections until the input ends.
func call() {
	var held []net.Conn
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		conn, err := net.Dial("tcp", lines.Text())
		if err == nil {
			held = append(held, conn)
			_, err = io.WriteString(conn, "hello")
		}
		fmt.Println(err)
	}
	for _, conn := range held {
		conn.Close()
	}
}

// listen forwards the address that is its argument, and says how that went.
func listen() {
	links := network.NewLinks()
	defer links.Close()
	address := netip.MustParseAddrPort(os.Args[1])
	_, err := links.Forward(address, nil)
	fmt.Println(errors.Is(err, os.ErrPermission), err)
}

const (
	// silence is how long nothing must arrive for a link to count as cut.
	silence = 60 * time.Millisecond
	limit   = 20 * time.Second
)

// world is a network with its block of addresses.
type world struct {
	*network.Links
	t     testing.TB
	block *network.Block
}

func newWorld(t testing.TB) *world {
	w := &world{Links: network.NewLinks(), t: t}
	var err error
	w.block, err = network.Lease()
	w.must(err)
	t.Cleanup(w.block.Release)
	t.Cleanup(w.Close)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) newAddress() netip.AddrPort {
	address, _, err := w.block.NewAddress()
	w.must(err)
	return netip.AddrPortFrom(address, 3306)
}

// pod is a server on a private address, with the harness listening on its public one.
type pod struct {
	*world
	address   netip.AddrPort
	listener  *net.TCPListener
	forwarder io.Closer
}

func (w *world) newPod(party history.Party) *pod {
	p, private := &pod{world: w, address: w.newAddress()}, w.newAddress()
	var err error
	p.listener, err = net.ListenTCP("tcp", net.TCPAddrFromAddrPort(private))
	w.must(err)
	w.t.Cleanup(func() { p.listener.Close() })
	p.forwarder, err = w.Forward(p.address, func() (history.Party, netip.AddrPort, bool) { return party, private, true })
	w.must(err)
	return p
}

func (p *pod) acceptWithin(wait time.Duration) (end, error) {
	p.must(p.listener.SetDeadline(time.Now().Add(wait)))
	conn, err := p.listener.Accept()
	if err != nil {
		return end{}, err
	}
	return p.hold(conn, nil), nil
}

func (p *pod) accept() end {
	p.t.Helper()
	server, err := p.acceptWithin(limit)
	p.must(err)
	return server
}

func (p *pod) acceptsNothing() {
	p.t.Helper()
	if _, err := p.acceptWithin(silence); !errors.Is(err, os.ErrDeadlineExceeded) {
		p.t.Fatalf("the server was dialled (%v)", err)
	}
}

// dial connects from this process through the kernel.
func (p *pod) dial() end { return p.hold(net.Dial("tcp", p.address.String())) }

// connect returns both ends of a connection from a party in this process.
func (p *pod) connect(party history.Party) (caller, server end) {
	p.t.Helper()
	return p.hold(p.Dial(p.t.Context(), party, p.address)), p.accept()
}

// end is one end of a connection.
type end struct {
	net.Conn
	w *world
}

func (w *world) hold(conn net.Conn, err error) end {
	w.t.Helper()
	w.must(err)
	w.t.Cleanup(func() { conn.Close() })
	return end{conn, w}
}

func (e end) say(text string) {
	e.w.t.Helper()
	_, err := io.WriteString(e, text)
	e.w.must(err)
}

func (e end) readWithin(wait time.Duration, size int) (string, error) {
	// A closed connection takes no deadline, and Read says so.
	_ = e.SetReadDeadline(time.Now().Add(wait))
	buffer := make([]byte, size)
	n, err := io.ReadFull(e, buffer)
	return string(buffer[:n]), err
}

func (e end) hears(want string) {
	e.w.t.Helper()
	if got, err := e.readWithin(limit, len(want)); got != want {
		e.w.t.Fatalf("heard %.40q (%v), want %.40q", got, err, want)
	}
}

func (e end) hearsNothing() {
	e.w.t.Helper()
	if got, err := e.readWithin(silence, 1); !errors.Is(err, os.ErrDeadlineExceeded) {
		e.w.t.Fatalf("heard %q (%v), want silence", got, err)
	}
}

func (e end) endsWith(want error) {
	e.w.t.Helper()
	if got, err := e.readWithin(limit, 1); !errors.Is(err, want) {
		e.w.t.Fatalf("heard %q (%v), want %v", got, err, want)
	}
}

// caller is another process that dials when told to.
type caller struct {
	*world
	pid     int
	orders  io.Writer
	replies *bufio.Scanner
}

// newCaller starts one from a shell line, in which $0 is its program.
func (w *world) newCaller(line string) *caller {
	cmd := exec.Command("/bin/sh", "-c", line, os.Args[0])
	cmd.Env = append(os.Environ(), roleVariable+"=caller")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	orders, err := cmd.StdinPipe()
	w.must(err)
	replies, err := cmd.StdoutPipe()
	w.must(err)
	w.must(cmd.Start())
	w.t.Cleanup(func() {
		orders.Close()
		w.must(cmd.Wait())
	})
	return &caller{world: w, pid: cmd.Process.Pid, orders: orders, replies: bufio.NewScanner(replies)}
}

func (c *caller) greet(p *pod) {
	c.t.Helper()
	fmt.Fprintln(c.orders, p.address)
	if c.replies.Scan(); c.replies.Text() != "<nil>" {
		c.t.Fatalf("the caller could not dial: %s", c.replies.Text())
	}
}
