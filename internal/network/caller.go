package network

import (
	"maps"
	"net"
	"slices"

	"github.com/seatrial/seatrial/internal/history"
)

// process is a process whose connections are a party's.
type process struct {
	party history.Party
	pid   int
}

// socket identifies the caller's end of a connection.
type socket struct {
	inode, uid uint32
}

// Register makes the connections of a process, of its descendants and of its
// process group those of a party, until release is called. For a party that runs
// in this process, pid is os.Getpid(), and stands for this process alone.
func (l *Links) Register(party history.Party, pid int) (release func()) {
	p := &process{party: party, pid: pid}
	l.mu.Lock()
	l.processes = append(l.processes, p)
	if !slices.Contains(l.parties, party) {
		l.parties = append(l.parties, party)
	}
	unnamed := maps.Clone(l.unnamed)
	l.mu.Unlock()

	// The process is running already, and may have been quicker than its parent.
	for k, s := range unnamed {
		if parties := owners(s, []*process{p}); len(parties) > 0 {
			l.mu.Lock()
			k.callers = parties
			delete(l.unnamed, k)
			l.announce()
			l.mu.Unlock()
		}
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.processes = slices.DeleteFunc(l.processes, func(other *process) bool { return other == p })
	}
}

// name finds out who dialled conn. The caller calls forget when the connection has ended.
func (l *Links) name(k *link, conn net.Conn) (forget func()) {
	s, ok := peerSocket(conn)
	if !ok {
		l.suspectAll(k, conn)
		return func() {}
	}
	l.mu.Lock()
	l.unnamed[k] = s
	processes := slices.Clone(l.processes)
	l.mu.Unlock()

	if parties := owners(s, processes); len(parties) > 0 {
		l.mu.Lock()
		k.callers = parties
		delete(l.unnamed, k)
		l.mu.Unlock()
	} else if _, held := peerSocket(conn); !held {
		l.suspectAll(k, conn)
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.unnamed, k)
	}
}

// suspectAll is for a caller whose socket cannot be found, usually because it has
// closed it already. It may be any party or none, which matters unless it said nothing.
func (l *Links) suspectAll(k *link, conn net.Conn) {
	if hungUp(conn) && !hasInput(conn) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if k.callers == nil {
		others := slices.DeleteFunc(slices.Clone(l.parties), func(party history.Party) bool { return party == k.server })
		k.callers = append([]history.Party{""}, others...)
	}
}
