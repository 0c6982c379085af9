package safety

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/phrase"
)

// readsAtOnce is how many reads one search takes in, since its memory grows with the square of its length.
const readsAtOnce = 200

// highestRow is what clients see of the rows: a write raises it, and a read gives it.
var highestRow = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(state, input, _ any) (bool, any) {
		highest, o := state.(int64), input.(operation)
		if o.Read {
			return o.Row == highest, highest
		}
		return true, max(highest, o.Row)
	},
}

// NoStaleReads requires the reads and writes to be linearizable: each takes effect at
// one instant between its request and its answer. It returns a [check.Violation], a
// [check.Inconclusive] if there was no read or the search outlasted limit, or nil.
func NoStaleReads(r *Record, limit time.Duration) error {
	if len(r.reads) == 0 {
		return &check.Inconclusive{Message: "no read was answered, so none could be stale"}
	}
	o, deadline := newOrder(r), time.Now().Add(limit)
	for reads := range slices.Chunk(r.reads, readsAtOnce) {
		result := porcupine.Unknown
		if left := time.Until(deadline); left > 0 {
			result = porcupine.CheckOperationsTimeout(highestRow, o.bearingOn(reads), left)
		}
		switch result {
		case porcupine.Illegal:
			return o.explain(reads, r.reads)
		case porcupine.Unknown:
			return &check.Inconclusive{Message: fmt.Sprintf("the search for stale reads did not end within %s: use fewer clients, or stop them sooner", limit)}
		}
	}
	return nil
}

// order finds the operations that bear on a read. Its clock is the history's own order, which is exact.
type order struct {
	// writes holds those that may have taken effect, by row.
	writes map[int64]operation
	// peaks are the acknowledged writes, and the reads, that had a higher row than all that ended before.
	peaks []operation
	// end is later than every operation.
	end int
}

func newOrder(r *Record) *order {
	o := &order{writes: map[int64]operation{}}
	all := slices.SortedFunc(slices.Values(slices.Concat(r.writes, r.reads)), func(a, b operation) int { return cmp.Compare(a.seq, b.seq) })
	for _, next := range all {
		o.end = next.seq + 1
		if !next.Read && next.Outcome != history.Refused {
			o.writes[next.Row] = next
		}
		if next.Outcome == history.Acknowledged && (len(o.peaks) == 0 || next.Row > o.peaks[len(o.peaks)-1].Row) {
			o.peaks = append(o.peaks, next)
		}
	}
	return o
}

// floor returns the operation with the highest row that had ended when a read began.
func (o *order) floor(read operation) (operation, bool) {
	n := sort.Search(len(o.peaks), func(i int) bool { return o.peaks[i].seq >= read.Began })
	if n == 0 {
		return operation{}, false
	}
	return o.peaks[n-1], true
}

// bearingOn gives the reads, their floors, and the writes that any of those saw. Any
// other write is below a floor or may come later, so it cannot make a read wrong.
func (o *order) bearingOn(reads []operation) (operations []porcupine.Operation) {
	added := map[int]bool{}
	var add func(operation)
	add = func(next operation) {
		if added[next.seq] {
			return
		}
		added[next.seq] = true
		ended := next.seq
		if next.Outcome == history.Unknown {
			ended = o.end
		}
		operations = append(operations, porcupine.Operation{Input: next, Call: int64(2*next.Began - 1), Return: int64(2 * ended)})
		if write, found := o.writes[next.Row]; found {
			add(write)
		}
	}
	for _, read := range reads {
		add(read)
		if floor, found := o.floor(read); found {
			add(floor)
		}
	}
	return operations
}

// explain names the first read to blame among some that have no order, and counts the stale among all.
func (o *order) explain(reads, all []operation) *check.Violation {
	isStale := func(read operation) bool {
		floor, found := o.floor(read)
		return found && floor.Row > read.Row
	}
	for _, read := range reads {
		if write, found := o.writes[read.Row]; read.Row != 0 && (!found || write.Began > read.seq) {
			return &check.Violation{Message: "a read saw a row that had not been written", Details: []string{describeRead(read)}, Seq: read.seq}
		}
		if !isStale(read) {
			continue
		}
		floor, _ := o.floor(read)
		how := "acknowledged to"
		if floor.Read {
			how = "shown to"
		}
		return &check.Violation{
			Message: fmt.Sprintf("%d of %s missed an earlier write", len(filter(all, isStale)), phrase.Count(len(all), "read")),
			Details: []string{
				"the first: " + describeRead(read),
				fmt.Sprintf("it missed the write of row %d, which %s had %s client %d (history entry %d) before the read began",
					floor.Row, cmp.Or(floor.Server, "the Service"), how, floor.Client, floor.seq),
			},
			Seq: read.seq,
		}
	}
	return &check.Violation{Message: fmt.Sprintf("the reads in history entries %d to %d fit no order of the writes", reads[0].seq, reads[len(reads)-1].seq), Seq: reads[0].seq}
}

func describeRead(read operation) string {
	saw := fmt.Sprintf("row %d as the highest", read.Row)
	if read.Row == 0 {
		saw = "no row"
	}
	return fmt.Sprintf("%s showed client %d %s (history entry %d)", cmp.Or(read.Server, "the Service"), read.Client, saw, read.seq)
}
