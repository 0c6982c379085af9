package proc

import (
	"syscall"
	"time"
)

// signalLimit bounds the wait for a signal to take effect, which it never does on
// a process that has changed to another user.
const signalLimit = 2 * time.Second

// family is a session leader and all that descend from it.
type family struct {
	leader int
	mark   mark
	// born is when the leader started, in the kernel's ticks.
	born uint64
}

// member is a living process of a family.
type member struct {
	pid int
	// halted is set for a process that is stopped, or will be before it leaves the kernel.
	halted bool
}

func (f family) signalGroup(signal syscall.Signal) {
	// The group may be empty by now.
	_ = syscall.Kill(-f.leader, signal)
}

func (f family) kill() { f.signalUntil(syscall.SIGKILL, func(member) bool { return false }) }

func (f family) freeze() { f.signalUntil(syscall.SIGSTOP, func(m member) bool { return m.halted }) }

func (f family) resume() { f.signalOnce(syscall.SIGCONT) }

func (f family) signalOnce(signal syscall.Signal) {
	f.signalUntil(signal, func(member) bool { return true })
}

// signalUntil signals every member, and again while any lives that is not yet
// settled, since one may have forked meanwhile. The kernel has no event for a
// process that is not our child, so this polls.
func (f family) signalUntil(signal syscall.Signal, settled func(member) bool) {
	deadline := time.Now().Add(signalLimit)
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		// Members are listed first: a parent's death hides whose its children were.
		members, pending := f.members(), false
		f.signalGroup(signal)
		for _, m := range members {
			if syscall.Kill(m.pid, signal) == nil && !settled(m) {
				pending = true
			}
		}
		if !pending || time.Now().After(deadline) {
			return
		}
		time.Sleep(pause)
	}
}
