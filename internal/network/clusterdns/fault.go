package clusterdns

import (
	"slices"
	"sync/atomic"

	"github.com/miekg/dns"
)

// Fault makes a server fail or, if it has Stale zones, answer from those.
type Fault struct {
	Stale []Zone
	felt  atomic.Bool
}

// Felt reports whether it has made an answer differ from the true one.
func (f *Fault) Felt() bool { return f.felt.Load() }

// impair returns the answer that faults, oldest first, leave of the true one.
func impair(truth answer, question dns.Question, faults []*Fault) answer {
	failed := false
	for _, f := range faults {
		if f.Stale == nil {
			failed = true
			f.felt.Store(true)
		}
	}
	if failed {
		return answer{code: dns.RcodeServerFailure}
	}
	given := truth
	for i, f := range faults {
		stale := resolve(f.Stale, question)
		if i == 0 {
			given = stale
		}
		if !given.equal(truth) && !stale.equal(truth) {
			f.felt.Store(true)
		}
	}
	return given
}

// equal takes no notice of the records' order.
func (a answer) equal(b answer) bool {
	texts := func(records []dns.RR) (texts []string) {
		for _, record := range records {
			texts = append(texts, record.String())
		}
		slices.Sort(texts)
		return texts
	}
	return a.code == b.code && slices.Equal(texts(a.records), texts(b.records))
}
