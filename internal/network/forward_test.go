//go:build linux

package network_test

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
)

func TestEachDirectionOfAConnectionEndsByItself(t *testing.T) {
	w := newWorld(t)
	pod := w.newPod("b")
	caller, server := pod.dial(), pod.accept()
	caller.say("question")
	w.must(caller.Conn.(*net.TCPConn).CloseWrite())
	server.hears("question")
	server.endsWith(io.EOF)
	server.say("answer")
	caller.hears("answer")
	w.must(server.Conn.(*net.TCPConn).SetLinger(0))
	server.Close()
	caller.endsWith(syscall.ECONNRESET)
}

func TestADeadServerResetsAndAClosedForwarderRefuses(t *testing.T) {
	w := newWorld(t)
	pod := w.newPod("b")
	caller, server := pod.connect("a")
	pod.listener.Close()
	// The reset may come before the dial has returned.
	if conn, err := net.Dial("tcp", pod.address.String()); !errors.Is(err, syscall.ECONNRESET) {
		w.hold(conn, err).endsWith(syscall.ECONNRESET)
	}
	w.must(pod.forwarder.Close())
	if _, err := w.Dial(t.Context(), "a", pod.address); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("dialling gives %v, want a refusal", err)
	}
	caller.say("still here")
	server.hears("still here")
	w.Close()
	caller.endsWith(io.EOF)
}

func TestAnAddressThatCannotBeHadIsExplained(t *testing.T) {
	w := newWorld(t)
	for want, address := range map[string]netip.AddrPort{
		"not a loopback address": {},
		"must be bound to one":   w.newPod("b").address,
	} {
		if _, err := w.Forward(address, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAUserWhoMayNotBindALowPortIsToldHowToAllowIt(t *testing.T) {
	setting, err := os.ReadFile("/proc/sys/net/ipv4/ip_unprivileged_port_start")
	if first, _ := strconv.Atoi(strings.TrimSpace(string(setting))); err != nil || first <= 80 {
		t.Skip("every user may bind port 80 here")
	}
	// The link leads to the test binary even where its directory is closed to the user.
	cmd := exec.Command("/proc/self/exe", netip.AddrPortFrom(newWorld(t).newAddress().Addr(), 80).String())
	cmd.Env, cmd.Dir = []string{roleVariable + "=listener"}, "/"
	if os.Geteuid() == 0 {
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	output, err := cmd.CombinedOutput()
	if text := string(output); err != nil || !strings.HasPrefix(text, "true ") || !strings.Contains(text, "ip_unprivileged_port_start=80") {
		t.Errorf("got %q (%v), want a permission error with the remedy", text, err)
	}
}

func TestBlocksShareNoAddressAndReuseOneLast(t *testing.T) {
	one, other := newWorld(t), newWorld(t)
	if one.block.ServiceRange().Overlaps(other.block.ServiceRange()) {
		t.Fatalf("two leases have the range %s", one.block.ServiceRange())
	}
	first, release, err := one.block.NewAddress()
	one.must(err)
	release()
	seen := map[netip.Addr]bool{}
	var last netip.Addr
	for {
		address, _, err := one.block.NewAddress()
		if err != nil {
			break
		}
		if seen[address] || !address.IsLoopback() || one.block.ServiceRange().Contains(address) {
			t.Fatalf("%s is not a pod's to have", address)
		}
		seen[address], last = true, address
	}
	if len(seen) != 128*254 || last != first {
		t.Errorf("%d addresses, ending with %s; want %d, ending with %s", len(seen), last, 128*254, first)
	}
}

// BenchmarkRelay compares a relayed connection with a direct one, for a round trip and for dialling.
func BenchmarkRelay(b *testing.B) {
	w := newWorld(b)
	pod := w.newPod("b")
	w.Register("a", os.Getpid())
	w.Impair(network.Fault{Parties: []history.Party{"other"}})
	for name, address := range map[string]string{"direct": pod.listener.Addr().String(), "relayed": pod.address.String()} {
		b.Run("round trip/"+name, func(b *testing.B) {
			caller, server := w.hold(net.Dial("tcp", address)), pod.accept()
			for b.Loop() {
				caller.say("ping")
				server.hears("ping")
				server.say("pong")
				caller.hears("pong")
			}
		})
		b.Run("dial/"+name, func(b *testing.B) {
			for b.Loop() {
				caller, server := w.hold(net.Dial("tcp", address)), pod.accept()
				caller.Close()
				server.Close()
			}
		})
	}
}
