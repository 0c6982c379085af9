package disk

import "time"

// Trouble is a way for a disk to misbehave.
type Trouble int

// The troubles.
const (
	// Full refuses growth with ENOSPC.
	Full Trouble = iota + 1
	// Slow delays reads, writes and syncs.
	Slow
	// Broken refuses reads, syncs and every change with EIO.
	Broken
)

// fault is a trouble that is in force.
type fault struct {
	ID      int
	Trouble Trouble
	Delay   time.Duration
}

type operation int

const (
	// opMount takes Dir, Size and Faults, and so does opAdjust, for a volume that is mounted.
	opMount operation = iota + 1
	opAdjust
	// opUnmount keeps all that was written, unless the volume is frozen.
	opUnmount
	// opFreeze lets no sync of Dirs succeed from now on.
	opFreeze
	// opSync counts all that has been written to Dir as synced.
	opSync
	// opReport asks for Felt and Overflowed.
	opReport
)

// request and reply travel as JSON on the server's standard input, one at a time.
// The server begins with a reply that gives Namespace.
type request struct {
	Op     operation
	Dir    string
	Dirs   []string
	Size   int64
	Faults []fault
}

type reply struct {
	Error string
	// Namespace is the path of the mount namespace in which the volumes are.
	Namespace string
	// Felt holds the faults that an operation has met, and Overflowed the volumes that have refused one for their size.
	Felt       []int
	Overflowed []string
}
