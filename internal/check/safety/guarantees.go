package safety

import (
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/phrase"
)

// NoLostWrites requires every acknowledged write to be on the final primary.
func NoLostWrites(r *Record) *check.Violation {
	lost := r.lost()
	if len(lost) == 0 {
		return nil
	}
	return &check.Violation{
		Message: fmt.Sprintf("lost %d of %s", len(lost), phrase.Count(r.count(history.Acknowledged), "acknowledged write")),
		Details: byServer(lost, func(server history.Party, rows string) string {
			return fmt.Sprintf("%s acknowledged %s, which the final primary, %s, lacks", server, rows, r.primary.Server)
		}),
		Seq: lost[0].seq,
	}
}

func (r *Record) lost() []operation {
	return filter(r.writes, func(w operation) bool {
		return r.primary != nil && w.Outcome == history.Acknowledged && !r.primary.rows[w.Row]
	})
}

// NoRefusedWrites requires that no refused write is on the final primary.
func NoRefusedWrites(r *Record) *check.Violation {
	kept := filter(r.writes, func(w operation) bool {
		return r.primary != nil && w.Outcome == history.Refused && r.primary.rows[w.Row]
	})
	if len(kept) == 0 {
		return nil
	}
	return &check.Violation{
		Message: fmt.Sprintf("%s took effect", phrase.Count(len(kept), "refused write")),
		Details: append(byServer(kept, func(server history.Party, rows string) string {
			return fmt.Sprintf("%s refused %s, which the final primary, %s, holds", server, rows, r.primary.Server)
		}), "the first refusal: "+kept[0].Error),
		Seq: kept[0].seq,
	}
}

// NoVanishedReads requires every row that a client read from a primary to be on
// the final primary, whatever its writer was told.
func NoVanishedReads(r *Record) *check.Violation {
	vanished := filter(r.reads, func(read operation) bool {
		return r.primary != nil && read.Row != 0 && !read.Replica && !r.primary.rows[read.Row]
	})
	if len(vanished) == 0 {
		return nil
	}
	return &check.Violation{
		Message: fmt.Sprintf("%s vanished after being read", phrase.Count(len(rowsOf(vanished)), "row")),
		Details: byServer(vanished, func(server history.Party, rows string) string {
			return fmt.Sprintf("%s showed %s, which the final primary, %s, lacks", server, rows, r.primary.Server)
		}),
		Seq: vanished[0].seq,
	}
}

// NoDeposedWrites requires that what a primary acknowledges once the Service has
// left it is on its successor. The final primary stands for a successor that did
// not end as a sound member.
func NoDeposedWrites(r *Record) *check.Violation {
	stray := filter(r.writes, func(w operation) bool {
		if r.primary == nil || w.Outcome != history.Acknowledged || w.Successor == "" {
			return false
		}
		return !r.holdingOf(w.Successor).rows[w.Row]
	})
	if len(stray) == 0 {
		return nil
	}
	return &check.Violation{
		Message: fmt.Sprintf("a deposed primary acknowledged %s that its successor lacks", phrase.Count(len(stray), "write")),
		Details: byServer(stray, func(server history.Party, rows string) string {
			first := stray[slices.IndexFunc(stray, func(w operation) bool { return w.Server == server })]
			return fmt.Sprintf("%s acknowledged %s after the Service had moved to %s", server, rows, first.Successor)
		}),
		Seq: stray[0].seq,
	}
}

// MembersAgree requires the members that have caught up with the final primary to
// hold the same rows as it does.
func MembersAgree(r *Record) *check.Violation {
	if r.primary == nil {
		return nil
	}
	violation := &check.Violation{Message: fmt.Sprintf("members that have caught up with the primary, %s, hold other rows", r.primary.Server)}
	for _, member := range r.members {
		missing := slices.DeleteFunc(slices.Clone(r.primary.Rows), func(row int64) bool { return member.rows[row] })
		extra := slices.DeleteFunc(slices.Clone(member.Rows), func(row int64) bool {
			return r.primary.rows[row] || slices.Contains(r.primary.Committing, row)
		})
		if len(missing) > 0 {
			violation.Details = append(violation.Details, fmt.Sprintf("%s lacks %s", member.Server, nameRows(missing)))
		}
		if len(extra) > 0 {
			violation.Details = append(violation.Details, fmt.Sprintf("%s holds %s, which the primary lacks", member.Server, nameRows(extra)))
		}
		if violation.Seq == 0 && len(violation.Details) > 0 {
			violation.Seq = member.seq
		}
	}
	if len(violation.Details) == 0 {
		return nil
	}
	return violation
}

// MaxOutage requires that the clients never went longer than limit without an
// acknowledged write. Zero is no limit.
func MaxOutage(r *Record, limit time.Duration) *check.Violation {
	if limit == 0 || r.outage.lasted <= limit {
		return nil
	}
	violation := &check.Violation{
		Message: fmt.Sprintf("no write was acknowledged for %s, and maxOutage is %s", r.outage.lasted.Round(time.Millisecond), limit),
		Seq:     r.outage.seq,
	}
	if r.outage.unended {
		violation.Details = append(violation.Details, "the outage lasted until the clients were stopped")
	}
	if r.outage.cause != "" {
		violation.Details = append(violation.Details, "the last error in it: "+r.outage.cause)
	}
	return violation
}
