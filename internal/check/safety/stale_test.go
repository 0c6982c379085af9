package safety_test

import (
	"errors"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/check/safety"
)

// since says that an operation was sent just before that entry. The first line is entry 1.
func (l line) since(entry int) line {
	l.Operation.Began = entry
	return l
}

func (l line) ofReplica() line {
	l.Operation.Replica = true
	return l
}

// inTurn is n writes, each of which is then read. Row r is written in entry 2r-1.
func inTurn(n int) (lines []line) {
	for row := 1; row <= n; row++ {
		lines = append(lines, ack("a", int64(row)).since(2*row-1), read("a", int64(row)).since(2*row))
	}
	return lines
}

func TestNoStaleReads(t *testing.T) {
	try(t, func(r *safety.Record) (v *check.Violation) {
		if err := safety.NoStaleReads(r, time.Minute); err != nil && !errors.As(err, &v) {
			return &check.Violation{Message: "inconclusive: " + err.Error()}
		}
		return v
	}, map[string]example{
		"each read sees the write before it":     {history: inTurn(1000)},
		"a read misses a write that it overlaps": {history: []line{ack("a", 1).since(1), ack("a", 2).since(2), read("a", 1).since(2)}},
		"a read sees a write that it overlaps":   {history: []line{read("a", 1).since(1), ack("a", 1).since(1)}},
		"an unknown write never takes effect":    {history: []line{ack("a", 1).since(1), unknown("a", 2).since(2), read("a", 1).since(3)}},
		"an unknown write takes effect late":     {history: []line{unknown("a", 1).since(1), read("a", 0).since(2), read("a", 1).since(3)}},
		"a lower row is acknowledged later":      {history: []line{ack("a", 2).since(1), ack("a", 1).since(1), read("a", 2).since(3)}},
		"a read misses an acknowledged write": {
			[]line{ack("a", 1).since(1), ack("a", 2).since(2), read("b", 1).since(3), read("b", 2).since(4)},
			"1 of 2 reads missed an earlier write\nthe first: b showed client 0 row 1 as the highest (history entry 3)\n" +
				"it missed the write of row 2, which a had acknowledged to client 0 (history entry 2) before the read began",
		},
		"a read sees nothing": {
			[]line{ack("a", 1).since(1), read("b", 0).since(2)},
			"1 of 1 read missed an earlier write\nthe first: b showed client 0 no row (history entry 2)\n" +
				"it missed the write of row 1, which a had acknowledged to client 0 (history entry 1) before the read began",
		},
		"a read misses an unknown write that another saw": {
			[]line{unknown("a", 1).since(1), read("a", 1).since(2), read("b", 0).since(3)},
			"1 of 2 reads missed an earlier write\nthe first: b showed client 0 no row (history entry 3)\n" +
				"it missed the write of row 1, which a had shown to client 0 (history entry 2) before the read began",
		},
		"the write was in an earlier search": {
			append(inTurn(200), read("b", 199).since(401)),
			"1 of 201 reads missed an earlier write\nthe first: b showed client 0 row 199 as the highest (history entry 401)\n" +
				"it missed the write of row 200, which a had acknowledged to client 0 (history entry 399) before the read began",
		},
		"a read sees a refused write": {
			[]line{refuse("a", 1).since(1), read("a", 1).since(2)},
			"a read saw a row that had not been written\na showed client 0 row 1 as the highest (history entry 2)",
		},
		"a read sees the future": {
			[]line{read("a", 1).since(1), ack("a", 1).since(2)},
			"a read saw a row that had not been written\na showed client 0 row 1 as the highest (history entry 1)",
		},
	})
}

func TestASearchThatProvesNothingIsNoPass(t *testing.T) {
	for name, err := range map[string]error{
		"no time": safety.NoStaleReads(record(inTurn(3)...), 0),
		"no read": safety.Judge(record(ack("a", 1), stop, primary("a", 1)), safety.Demands{Linearizable: true}),
	} {
		if !errors.As(err, new(*check.Inconclusive)) {
			t.Errorf("%s: got %v, want no conclusion", name, err)
		}
	}
}

func TestStaleReadsAreJudgedOnlyOnRequest(t *testing.T) {
	r := record(ack("a", 1).since(1), read("b", 0).since(2), unknown("a", 2).since(3), read("b", 2).since(4).ofReplica(), stop, primary("a", 1))
	if err := safety.Judge(r, safety.Demands{}); err != nil {
		t.Errorf("unasked: %v", err)
	}
	if err := safety.Judge(r, safety.Demands{Linearizable: true}); !errors.As(err, new(*check.Violation)) {
		t.Errorf("asked: got %v, want a violation", err)
	}
}
