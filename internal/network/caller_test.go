//go:build linux

package network_test

import (
	"io"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
)

func cut(party, from history.Party) network.Fault {
	return network.Fault{Parties: []history.Party{party}, From: []history.Party{from}}
}

func TestACallerIsNamedFromTheProcessThatOwnsItsSocket(t *testing.T) {
	for name, line := range map[string]string{
		"the process itself":             `exec "$0"`,
		"its child":                      `"$0"; true`,
		"a child in a session apart":     `setsid -w "$0"; true`,
		"an orphan in its process group": `exec 3<&0; ("$0" <&3 &) | cat`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			pod, victim, bystander := w.newPod("db"), w.newCaller(line), w.newCaller(line)
			w.Register("victim", victim.pid)
			w.Register("bystander", bystander.pid)
			w.Register("in process", os.Getpid())
			heal := w.Impair(cut("victim", "db")).Heal
			victim.greet(pod)
			pod.acceptsNothing()
			bystander.greet(pod)
			pod.accept().hears("hello")
			_ = heal()
			pod.accept().hears("hello")
			w.must(w.Err())
		})
	}
}

func TestAProcessThatDialsBeforeItIsRegisteredIsNamedThen(t *testing.T) {
	w := newWorld(t)
	pod, early := w.newPod("db"), w.newCaller(`exec "$0"`)
	early.greet(pod)
	server := pod.accept()
	server.hears("hello")
	w.Register("early", early.pid)
	w.Impair(cut("early", "db"))
	server.Close()
	early.greet(pod)
	pod.acceptsNothing()
}

func TestAControllerInThisProcessIsNamed(t *testing.T) {
	w := newWorld(t)
	pod := w.newPod("db")
	release := w.Register("controller/a/0", os.Getpid())
	caller, server := pod.dial(), pod.accept()
	w.Impair(cut("controller/a/0", "db"))
	caller.say("hello")
	server.hearsNothing()
	release()
	pod.dial().say("nobody")
	pod.accept().hears("nobody")
	w.must(w.Err())
}

func TestAFaultThatMustTellApartTwoPartiesInOneProcessIsAnError(t *testing.T) {
	w := newWorld(t)
	pod := w.newPod("db")
	w.Register("controller/a/0", os.Getpid())
	w.Register("controller/a/1", os.Getpid())
	caller, server := pod.dial(), pod.accept()

	heal := w.Impair(network.Fault{Parties: []history.Party{"controller/a/0", "controller/a/1"}, From: []history.Party{"db"}}).Heal
	caller.say("both")
	server.hearsNothing()
	_ = heal()
	server.hears("both")
	w.must(w.Err())

	w.Impair(cut("controller/a/1", "db"))
	caller.say("which?")
	server.hears("which?")
	if err := w.Err(); err == nil || !strings.Contains(err.Error(), "which of controller/a/0, controller/a/1 connected to db") {
		t.Errorf("got %v, want the two parties named", err)
	}
}

func TestAnAddressThatOnePartyDialsNeedsNoProcess(t *testing.T) {
	w := newWorld(t)
	pod := w.newPod("webhook")
	private := netip.MustParseAddrPort(pod.listener.Addr().String())
	pod.address = w.newAddress()
	_, err := w.ForwardFrom("apiserver", pod.address, func() (history.Party, netip.AddrPort, bool) { return "webhook", private, true })
	w.must(err)
	heal := w.Impair(cut("webhook", "apiserver")).Heal
	pod.dial().say("review")
	pod.acceptsNothing()
	_ = heal()
	pod.accept().hears("review")
}

func TestACallerThatClosesBeforeItIsNamedDoesNotEscapeAPartitionUnnoticed(t *testing.T) {
	for name, c := range map[string]struct {
		says    string
		fault   network.Fault
		doubted bool
	}{
		"it may have been cut off":    {"hello", cut("hasty", "db"), true},
		"it said nothing":             {"", cut("hasty", "db"), false},
		"the fault is on other links": {"hello", cut("hasty", "cache"), false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pod, closed := w.newPod("db"), make(chan struct{})
			private := netip.MustParseAddrPort(pod.listener.Addr().String())
			pod.address = w.newAddress()
			_, err := w.Forward(pod.address, func() (history.Party, netip.AddrPort, bool) {
				<-closed
				return "db", private, true
			})
			w.must(err)
			release := w.Register("hasty", os.Getpid())
			w.Impair(c.fault)
			caller := pod.dial()
			caller.say(c.says)
			caller.Close()
			release()
			close(closed)

			server := pod.accept()
			server.hears(c.says)
			server.endsWith(io.EOF)
			if err := w.Err(); (err != nil) != c.doubted || c.doubted && !strings.Contains(err.Error(), "who wrote to db") {
				t.Errorf("got %v, want a doubt: %t", err, c.doubted)
			}
		})
	}
}
