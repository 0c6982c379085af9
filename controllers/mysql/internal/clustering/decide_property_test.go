package clustering

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/gtid"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

func seeds(quick uint64) uint64 {
	if os.Getenv("SEATRIAL_LONG") == "1" {
		return 20 * quick
	}
	return quick
}

// The observations here need not be ones that a cluster could reach. Whatever
// they are, a member that was not seen fenced may hold, or yet take, anything.
func TestNoPromotionLacksWhatAQuorumMayHaveAcknowledged(t *testing.T) {
	promotions := 0
	for seed := range seeds(10_000) {
		o := randomObservation(rand.New(rand.NewPCG(seed, 0)))
		p := decide(o)
		if p.record.primary == o.record.primary {
			continue
		}
		promotions++
		chosen := o.members[p.record.primary].server
		if chosen == nil || o.record.sound[p.record.primary] != chosen.UUID || !chosen.Applied() || o.members[0].marks.role != "" {
			t.Fatalf("seed %d: member %d is promoted unseen, unsound, before it has applied its relay log, or beside a label", seed, p.record.primary)
		}
		// The last of these is a write that the old primary has yet to make.
		for number := 1; number <= randomTransactions+1; number++ {
			write, mayHold := setOf(transaction{uuidOf(0), number}), 0
			for i := 1; i < o.record.size; i++ {
				s := o.members[i].server
				if s == nil || s.UUID != o.record.sound[i] || s.Channel.Receiver != mysqld.Stopped || s.Holds().Contains(write) {
					mayHold++
				}
			}
			if mayHold >= o.record.size/2 && !chosen.Executed.Contains(write) {
				t.Fatalf("seed %d: member %d lacks %s, which %d of %d members may have acknowledged", seed, p.record.primary, write, mayHold, o.record.size)
			}
		}
	}
	if promotions < 500 {
		t.Fatalf("only %d observations led to a promotion", promotions)
	}
}

const randomTransactions = 4

func uuidOf(member int) string { return fmt.Sprintf("%08d-0000-0000-0000-000000000000", member) }

func randomObservation(random *rand.Rand) observation {
	rarely := func() bool { return random.IntN(8) == 0 }
	holdings := func(member int) gtid.Set {
		var held []transaction
		for number := range random.IntN(randomTransactions + 1) {
			if random.IntN(30) > 0 {
				held = append(held, transaction{uuidOf(0), number + 1})
			}
		}
		if random.IntN(30) == 0 {
			held = append(held, transaction{uuidOf(member), 1})
		}
		return setOf(held...)
	}
	o := observation{now: time.Unix(1e9, 0), failureTimeout: testFailureTimeout, record: record{size: 3 + 2*random.IntN(3)}}
	if !rarely() {
		o.record.handover = handover{v1.Failover, string(dead), 1}
	}
	for i := range min(o.record.size+2*random.IntN(2), maxMembers) {
		m := member{name: fmt.Sprint("db-", i), exists: true, running: true, address: addressOf(i)}
		m.server = &mysqld.Status{UUID: uuidOf(i), ReadOnly: true, Executed: holdings(i), Channel: mysqld.Channel{
			Configured: true, AutoPosition: true, Source: addressOf(0), Applying: !rarely(), Acknowledges: true,
		}}
		if random.IntN(3) == 0 {
			m.server.Channel.Received = holdings(i)
		}
		if rarely() {
			m.server.Channel.Receiver = mysqld.ReceiverState(1 + random.IntN(2))
		}
		o.record.sound[i] = uuidOf(i)
		if rarely() {
			o.record.sound[i] = "a volume that has been lost"
		}
		if rarely() || i == 0 {
			m.server, m.running = nil, rarely()
		}
		o.members = append(o.members, m)
	}
	o.members[0].marks.deposed = o.record.handover.token()
	if rarely() {
		o.members[0].marks.role = v1.RolePrimary
	}
	return o
}

// Here faults strike a model between any two things that the operator does, and
// the rehearsal checks each plan against what clients were really told.
func TestNoRunOfFaultsLosesAnAcknowledgedWrite(t *testing.T) {
	recoveries := 0
	for seed := range seeds(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := healthy(t, 1+2*random.IntN(3))
		r.next.reclone, r.story = true, []string{fmt.Sprint("seed ", seed)}
		destructive := seed%2 == 0
		r.meanwhile = func() bool {
			r.work(random)
			if random.IntN(12) == 0 {
				r.disturb(random, destructive)
			}
			return random.IntN(20) > 0
		}
		for range 80 {
			if s := r.servers[random.IntN(len(r.servers))]; !s.up {
				r.tell("%d boots", s.ordinal)
				s.up = true
			}
			if random.IntN(30) == 0 {
				r.wanted = 1 + 2*random.IntN(4)
				r.tell("%d members are asked for", r.wanted)
			}
			if random.IntN(30) == 0 {
				r.next.members[r.next.record.primary].marks.demote = true
			}
			if r.pass(); r.last.recovery != nil {
				recoveries++
			}
		}

		r.tell("everything heals")
		r.meanwhile, r.cut, r.hidden = func() bool { return true }, [maxMembers][maxMembers]bool{}, [maxMembers]bool{}
		for _, s := range r.servers {
			s.up = true
		}
		r.settle()
		r.settle()
		// Only the loss of volumes may be the end of a cluster.
		if !r.last.report.isHealthy() && (!destructive || r.last.report.state != v1.StateLost) {
			r.failf("the cluster stays %s", r.last.report.state)
		}
		if r.last.report.isHealthy() && slices.ContainsFunc(r.servers[:r.wanted], func(s *server) bool { return !s.status().Executed.Contains(r.acknowledged) }) {
			r.failf("a member lacks some of %s", r.acknowledged)
		}
	}
	if recoveries < 100 {
		t.Fatalf("there were only %d failovers", recoveries)
	}
}

// work lets some servers take a write, receive or apply.
func (r *rehearsal) work(random *rand.Rand) {
	for _, s := range r.servers {
		switch random.IntN(8) {
		case 0:
			s.write()
		case 1, 2, 3, 4:
			s.receive()
		case 5, 6:
			s.apply()
		}
	}
}

func (r *rehearsal) disturb(random *rand.Rand, destructive bool) {
	i, j := random.IntN(len(r.servers)), random.IntN(len(r.servers))
	if random.IntN(3) == 0 {
		i = r.next.record.primary
	}
	switch fault := random.IntN(16); {
	case fault < 3:
		r.tell("%d crashes", i)
		r.servers[i].crash()
	case fault == 3 && destructive:
		r.tell("%d is wiped", i)
		r.servers[i].wipe()
	case fault == 4:
		r.tell("the operator loses %d", i)
		r.hidden[i] = true
	case fault < 8:
		r.tell("%d cannot send to %d", i, j)
		r.cut[i][j] = true
	case fault == 8:
		r.tell("%d is cut from the other members", i)
		r.sever(i, 0, 1, 2, 3, 4, 5, 6)
	case fault > 11:
		r.tell("the network heals")
		r.cut, r.hidden = [maxMembers][maxMembers]bool{}, [maxMembers]bool{}
	}
}
