package database

// Progress is how far a server has come in replication.
type Progress struct {
	// ID is what the server's replicas know it by.
	ID string
	// Executed names the transactions that the server holds, such as by a GTID set.
	// Servers on which it is the same, and not empty, hold the same rows.
	Executed string
	// Logged is the end of the log that the server sends to its replicas.
	Logged Position
	// Sources has, by the ID of each server that it replicates from, how much of that one's log it has applied.
	Sources map[string]Position
	// Lacks names the right without which the account cannot see the rest, if it has not.
	Lacks string
}

// Position is a place in a replication log. It is zero for a server that keeps none.
type Position struct {
	// Segment sorts in the order of the log. A log in one piece has any fixed name.
	Segment string
	Offset  int64
}

// Reaches reports whether p is at or past other. Nothing reaches the zero position.
func (p Position) Reaches(other Position) bool {
	return other.Segment != "" && (p.Segment > other.Segment || p.Segment == other.Segment && p.Offset >= other.Offset)
}
