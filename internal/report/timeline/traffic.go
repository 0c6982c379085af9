package timeline

import (
	"github.com/seatrial/seatrial/internal/history"
)

// pause is the least time without an acknowledged write that is drawn as an outage.
const pause Micros = 100_000

// Traffic is what clients saw. At, Took and Failed are parallel, with an element for each operation.
type Traffic struct {
	At      []Micros `json:"at,omitempty"`
	Took    []Micros `json:"took,omitempty"`
	Failed  []bool   `json:"failed,omitempty"`
	Outages []Span   `json:"outages,omitempty"`
}

func isAcknowledgedWrite(operation *history.Operation) bool {
	return operation != nil && !operation.Read && operation.Outcome == history.Acknowledged
}

func (b *builder) addTraffic() {
	type stream struct {
		acknowledged, last Micros
		seq                int
	}
	streams := map[int]*stream{}
	var order []*stream
	outage := func(s *stream) {
		if s.last-s.acknowledged >= pause {
			b.Traffic.Outages = append(b.Traffic.Outages, Span{From: s.acknowledged, To: s.last, Tone: FailedTone, Event: s.seq})
			b.milestones[s.seq] = append(b.milestones[s.seq], "the last before an outage")
		}
	}
	for _, entry := range b.entries {
		if entry.Audit != nil {
			b.addMember(entry.Audit.Server)
		}
		// The time for which clients were stopped is no outage.
		if started := entry.Traffic; started != nil && started.Phase == history.Began {
			delete(streams, started.ID)
		}
		operation := entry.Operation
		if operation == nil {
			continue
		}
		b.addMember(operation.Server)
		at := b.at(entry)
		b.Traffic.At = append(b.Traffic.At, at)
		b.Traffic.Took = append(b.Traffic.Took, micros(operation.Took))
		b.Traffic.Failed = append(b.Traffic.Failed, operation.Outcome != history.Acknowledged)

		s := streams[operation.Traffic]
		if s == nil {
			// The wait for the first write is set-up, not an outage.
			if !isAcknowledgedWrite(operation) {
				continue
			}
			s = &stream{acknowledged: at}
			streams[operation.Traffic], order = s, append(order, s)
		}
		s.last = at
		if isAcknowledgedWrite(operation) {
			outage(s)
			s.acknowledged, s.seq = at, entry.Seq
		}
	}
	for _, s := range order {
		outage(s)
	}
}

func (b *builder) addMember(server history.Party) {
	if server != "" {
		b.lane(server.String()).Group = Members
	}
}

// tookWrites shows which server acknowledged writes when. Two at once overlap, as they should.
func (b *builder) tookWrites() []Span {
	var spans []Span
	latest := map[history.Party]int{}
	for _, entry := range b.entries {
		if !isAcknowledgedWrite(entry.Operation) || entry.Operation.Server == "" {
			continue
		}
		server, at := entry.Operation.Server, b.at(entry)
		if i, ok := latest[server]; ok && at-spans[i].To < pause {
			spans[i].To = at
			continue
		}
		latest[server] = len(spans)
		b.milestones[entry.Seq] = append(b.milestones[entry.Seq], "the first of a stretch that it took")
		spans = append(spans, Span{From: at, To: at, Tone: HolderTone, Label: server.String(), Event: entry.Seq})
	}
	return spans
}
