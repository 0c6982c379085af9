package safety_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/check/safety"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
)

// line is one entry of a written-out history. Entries are 10 ms apart, unless a wait lies between.
type line struct {
	history.Entry
	wait time.Duration
}

func write(server history.Party, row int64, outcome history.Outcome, cause string) line {
	return line{Entry: history.Entry{Operation: &history.Operation{Traffic: 1, Server: server, Row: row, Outcome: outcome, Error: cause}}}
}

func ack(server history.Party, row int64) line { return write(server, row, history.Acknowledged, "") }
func refuse(server history.Party, row int64) line {
	return write(server, row, history.Refused, "read-only")
}
func unknown(server history.Party, row int64) line {
	return write(server, row, history.Unknown, "cut off")
}
func wait(d time.Duration) line { return line{wait: d} }

func read(server history.Party, row int64) line {
	l := ack(server, row)
	l.Operation.Read = true
	return l
}

func (l line) after(successor history.Party) line {
	l.Operation.Successor = successor
	return l
}

func (l line) took(d time.Duration) line {
	l.Operation.Took = d
	return l
}

func (l line) ofOtherTraffic() line {
	l.Operation.Traffic = 2
	return l
}

func member(server history.Party, rows ...int64) line {
	return line{Entry: history.Entry{Audit: &history.Audit{Traffic: 1, Server: server, Rows: rows}}}
}

func primary(server history.Party, rows ...int64) line {
	l := member(server, rows...)
	l.Audit.Primary = true
	return l
}

func (l line) committing(rows ...int64) line {
	l.Audit.Committing = rows
	return l
}

var (
	start = line{Entry: history.Entry{Traffic: &history.Traffic{ID: 1, Phase: history.Began}}}
	stop  = line{Entry: history.Entry{Traffic: &history.Traffic{ID: 1, Phase: history.Ended}}}
)

func record(lines ...line) *safety.Record {
	var entries []history.Entry
	now := time.Unix(0, 0)
	for _, l := range append([]line{start}, lines...) {
		if now = now.Add(l.wait); l.wait == 0 {
			now = now.Add(10 * time.Millisecond)
			l.Seq, l.At = len(entries), now
			entries = append(entries, l.Entry)
		}
	}
	return safety.Read(entries, 1)
}

func text(v *check.Violation) string {
	if v == nil {
		return ""
	}
	return strings.Join(append([]string{v.Message}, v.Details...), "\n")
}

// example is a history and the text of its violation, if it has one.
type example struct {
	history []line
	want    string
}

func try(t *testing.T, guarantee func(*safety.Record) *check.Violation, examples map[string]example) {
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(e.want, text(guarantee(record(e.history...)))); diff != "" {
				t.Errorf("violation (-want +got):\n%s", diff)
			}
		})
	}
}

func TestNoLostWrites(t *testing.T) {
	try(t, safety.NoLostWrites, map[string]example{
		"a failover keeps every write":         {history: []line{ack("a", 1), ack("b", 2), stop, primary("b", 1, 2)}},
		"an unknown write may be there or not": {history: []line{ack("a", 1), unknown("a", 2), unknown("a", 3), stop, primary("b", 1, 3)}},
		"another step's writes do not count":   {history: []line{ack("a", 1), ack("a", 2).ofOtherTraffic(), stop, primary("a", 1)}},
		"only the latest audit counts":         {history: []line{ack("a", 1), stop, primary("a", 1), start, ack("b", 2), stop, primary("b", 1, 2)}},
		"the tail of the old primary is lost": {
			[]line{ack("a", 1), ack("a", 3), ack("a", 2), ack("b", 4), stop, primary("b", 1, 4)},
			"lost 2 of 4 acknowledged writes\na acknowledged rows 2-3, which the final primary, b, lacks",
		},
		"a write that only a replica holds is lost": {
			[]line{ack("a", 1), stop, primary("b"), member("c", 1)},
			"lost 1 of 1 acknowledged write\na acknowledged row 1, which the final primary, b, lacks",
		},
		"an acknowledgement after the stop binds too": {
			[]line{ack("a", 1), stop, ack("a", 2), primary("a", 1)},
			"lost 1 of 2 acknowledged writes\na acknowledged row 2, which the final primary, a, lacks",
		},
		"writes from before a pause are still owed": {
			[]line{ack("a", 1), stop, primary("a", 1), start, ack("b", 2), ack("c", 3), stop, primary("c", 3)},
			"lost 2 of 3 acknowledged writes\na acknowledged row 1, which the final primary, c, lacks\nb acknowledged row 2, which the final primary, c, lacks",
		},
	})
}

func TestNoRefusedWrites(t *testing.T) {
	try(t, safety.NoRefusedWrites, map[string]example{
		"a refused write is absent":   {history: []line{refuse("a", 1), ack("b", 2), stop, primary("b", 2)}},
		"an unknown write is present": {history: []line{unknown("a", 1), stop, primary("b", 1)}},
		"a refused write is present": {
			[]line{refuse("a", 1), ack("b", 2), stop, primary("b", 1, 2)},
			"1 refused write took effect\na refused row 1, which the final primary, b, holds\nthe first refusal: read-only",
		},
		"writes that were never sent are present": {
			[]line{refuse("", 1), refuse("", 3), stop, primary("b", 1, 3)},
			"2 refused writes took effect\nthe Service refused rows 1, 3, which the final primary, b, holds\nthe first refusal: read-only",
		},
	})
}

func TestNoVanishedReads(t *testing.T) {
	try(t, safety.NoVanishedReads, map[string]example{
		"a row that was read stays":        {history: []line{unknown("a", 1), read("a", 1), stop, primary("b", 1)}},
		"a row that nobody read may go":    {history: []line{ack("a", 1), read("a", 1), unknown("a", 2), stop, primary("b", 1)}},
		"an unacknowledged row is visible": {[]line{read("a", 2), unknown("a", 2), stop, primary("b", 1)}, "1 row vanished after being read\na showed row 2, which the final primary, b, lacks"},
		"a row read twice counts once":     {[]line{read("a", 2), read("a", 2), read("a", 5), stop, primary("b")}, "2 rows vanished after being read\na showed rows 2, 5, which the final primary, b, lacks"},
	})
}

func TestNoDeposedWrites(t *testing.T) {
	try(t, safety.NoDeposedWrites, map[string]example{
		"a late acknowledgement of what the successor has": {history: []line{ack("b", 2), ack("a", 1).after("b"), stop, primary("b", 1, 2)}},
		"a successor that has died since":                  {history: []line{ack("a", 1).after("b"), stop, primary("c", 1)}},
		"a loss before the Service moved is not this one":  {history: []line{ack("a", 1), stop, primary("b")}},
		"the old primary goes on alone": {
			[]line{ack("b", 1), ack("a", 2).after("b"), ack("a", 3).after("b"), stop, primary("b", 1)},
			"a deposed primary acknowledged 2 writes that its successor lacks\na acknowledged rows 2-3 after the Service had moved to b",
		},
		"the old primary comes back with it": {
			[]line{ack("a", 1).after("b"), stop, primary("a", 1), member("b")},
			"a deposed primary acknowledged 1 write that its successor lacks\na acknowledged row 1 after the Service had moved to b",
		},
		"the successor has died, and the next lacks it": {
			[]line{ack("a", 1).after("b"), stop, primary("c")},
			"a deposed primary acknowledged 1 write that its successor lacks\na acknowledged row 1 after the Service had moved to b",
		},
	})
}

func TestMembersAgree(t *testing.T) {
	const differ = "members that have caught up with the primary, a, hold other rows\n"
	try(t, safety.MembersAgree, map[string]example{
		"all hold the same":                     {history: []line{stop, primary("a", 1, 2), member("b", 1, 2), member("c", 1, 2)}},
		"a replica shows a commit that waits":   {history: []line{stop, primary("a", 1).committing(2), member("b", 1, 2), member("c", 1)}},
		"an earlier audit's member is left out": {history: []line{stop, primary("a", 1), member("b", 1), start, stop, primary("a", 1, 2)}},
		"a replica has skipped a row":           {[]line{stop, primary("a", 1, 2), member("b", 1, 2), member("c", 2)}, differ + "c lacks row 1"},
		"a replica has a row of its own":        {[]line{stop, primary("a", 1).committing(2), member("b", 1, 2, 3)}, differ + "b holds row 3, which the primary lacks"},
		"as many rows, but other ones":          {[]line{stop, primary("a", 1, 2), member("b", 1, 3)}, differ + "b lacks row 2\nb holds row 3, which the primary lacks"},
	})
}

func TestMaxOutage(t *testing.T) {
	const exceeded, unended = "no write was acknowledged for 2.02s, and maxOutage is 1s", "\nthe outage lasted until the clients were stopped"
	long := wait(2 * time.Second)
	try(t, func(r *safety.Record) *check.Violation { return safety.MaxOutage(r, time.Second) }, map[string]example{
		"an outage of just the limit":         {history: []line{ack("a", 1), wait(990 * time.Millisecond), ack("b", 2), stop}},
		"short outages do not add up":         {history: []line{ack("a", 1), wait(time.Second / 2), ack("b", 2), wait(time.Second / 2), ack("c", 3), stop}},
		"a pause is no outage":                {history: []line{ack("a", 1), stop, long, start, ack("a", 2), stop}},
		"making the table is no outage":       {history: []line{long, ack("a", 1), stop}},
		"a write that outlasts the stop":      {history: []line{ack("b", 2), stop, long, unknown("a", 1).took(time.Minute)}},
		"a long failover":                     {[]line{ack("a", 1), long, refuse("b", 2), ack("b", 3), stop}, exceeded + "\nthe last error in it: read-only"},
		"reads do not end an outage":          {[]line{ack("a", 1), long, read("a", 1), ack("a", 2), stop}, exceeded},
		"an outage from the start":            {[]line{refuse("a", 1), long, refuse("a", 2), ack("a", 3), stop}, exceeded + "\nthe last error in it: read-only"},
		"an outage to the end":                {[]line{ack("a", 1), long, read("a", 1), stop}, exceeded + unended},
		"the first write after a pause hangs": {[]line{ack("a", 1), stop, start, wait(time.Minute), stop, unknown("a", 2).took(2030 * time.Millisecond)}, exceeded + unended},
	})
}

func TestTrafficWithNothingToHoldTheServersToIsInconclusive(t *testing.T) {
	for want, lines := range map[string][]line{
		"no write was acknowledged, so none could be lost":                 {refuse("a", 1), wait(time.Minute), unknown("a", 2), stop, primary("a")},
		"there is no primary on which to look for the acknowledged writes": {ack("a", 1), stop, primary("a", 1), start, ack("a", 2), stop},
	} {
		var inconclusive *check.Inconclusive
		if err := safety.Judge(record(lines...), safety.Demands{MaxOutage: time.Second}); !errors.As(err, &inconclusive) || inconclusive.Message != want {
			t.Errorf("got %v, want the error %q", err, want)
		}
	}
}

func TestJudgeLeadsWithTheLossAndListsTheRest(t *testing.T) {
	r := record(ack("a", 1), ack("a", 2), unknown("a", 3), refuse("", 4), wait(time.Second), ack("b", 5), stop, primary("b", 1, 5))
	var violation *check.Violation
	if err := safety.Judge(r, safety.Demands{MaxOutage: time.Second}); !errors.As(err, &violation) {
		t.Fatalf("got %v, want a violation", err)
	}
	want := `lost 1 of 3 acknowledged writes
a acknowledged row 2, which the final primary, b, lacks
also: no write was acknowledged for 1.03s, and maxOutage is 1s
  the last error in it: read-only`
	if diff := cmp.Diff(want, text(violation)); diff != "" || violation.Seq != 2 {
		t.Errorf("at entry %d, want 2; text (-want +got):\n%s", violation.Seq, diff)
	}
	summary := verdict.Traffic{Service: "db", Acknowledged: 3, Refused: 1, Unknown: 1, Lost: 1, OutageSeconds: 1.03}
	if diff := cmp.Diff(summary, safety.Summary(r, "db")); diff != "" {
		t.Errorf("summary (-want +got):\n%s", diff)
	}
}

func TestASoundHistoryPassesOnlyOnceItHasBeenAudited(t *testing.T) {
	lines := []line{ack("a", 1), read("a", 1), wait(time.Hour), ack("b", 2), stop}
	if !safety.Summary(record(lines...), "db").Unchecked {
		t.Error("the summary claims that the writes were looked for")
	}
	if err := safety.Judge(record(append(lines, primary("b", 1, 2), member("c", 1, 2))...), safety.Demands{}); err != nil {
		t.Error(err)
	}
}

func TestManyLostWritesAreNamedOnOneLine(t *testing.T) {
	var lines []line
	for row := range int64(20) {
		lines = append(lines, ack("a", 2*row+1))
	}
	want := "a acknowledged rows 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23 and 8 more, which the final primary, b, lacks"
	if got := safety.NoLostWrites(record(append(lines, stop, primary("b"))...)).Details[0]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
