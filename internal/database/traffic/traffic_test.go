//go:build linux

package traffic_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/database/mysql"
	"github.com/seatrial/seatrial/internal/database/traffic"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
)

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(time.Minute)
	goleak.VerifyTestMain(m)
}

var local = mysqld.New(mysqld.Options{})

// world is one client and one server, to which two pods lead.
type world struct {
	*WithT
	*traffic.Traffic
	history *history.Log
	links   *network.Links
	server  *mysqltest.Pod
}

var ports = map[string]int32{"old": 3307, "new": 3308}

func newWorld(t *testing.T, args ...string) *world {
	w := &world{WithT: NewWithT(t), history: &history.Log{}, links: network.NewLinks(), server: mysqltest.NewPod(t, local, args...).Start()}
	t.Cleanup(w.links.Close)
	for name, port := range ports {
		_, err := w.links.Forward(netip.AddrPortFrom(w.server.Spec.PodIP, uint16(port)), func() (history.Party, netip.AddrPort, bool) {
			return history.PodParty(name), w.server.Address(), true
		})
		w.Expect(err).NotTo(HaveOccurred())
	}
	w.Traffic = traffic.New(traffic.Options{
		ID: 1, Driver: mysql.Database{}, Marks: mysql.Database{}.Marks(), Namespace: "ns", Service: "db", Clients: 1, History: w.history,
		Dial: func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
			return w.links.Dial(ctx, "traffic", address)
		},
		Servers: w,
		Fail:    func(err error) { t.Error(err) },
	})
	w.Start(t.Context())
	t.Cleanup(w.Stop)
	return w
}

func (w *world) Locate(history.Party, uint16) (database.Server, error) {
	return mysqld.ServerOf(w.server.Spec)
}
func (w *world) Login(server database.Server) (database.Server, error) { return server, nil }
func (w *world) Members() ([]history.Party, bool)                      { return nil, false }
func (w *world) PartyAt(netip.Addr) history.Party                      { return "" }

// leadTo publishes the Service's Endpoints, with a port before MySQL's and a pod that is not ready.
func (w *world) leadTo(pod string) {
	address := func(name string) []corev1.EndpointAddress {
		return []corev1.EndpointAddress{{IP: w.server.Spec.PodIP.String(), TargetRef: &corev1.ObjectReference{Name: name}}}
	}
	object, err := json.Marshal(map[string][]corev1.EndpointSubset{"subsets": {{ //nolint:staticcheck // The node still publishes the kind.
		Addresses: address(pod), NotReadyAddresses: address("unready"),
		Ports: []corev1.EndpointPort{{Name: "metrics", Port: 9104}, {Name: "mysql", Port: ports[pod]}},
	}}})
	w.Expect(err).NotTo(HaveOccurred())
	w.history.Append(history.Entry{Change: &history.Change{Type: history.Updated, Key: history.Key{Kind: "Endpoints", Namespace: "ns", Name: "db"}, Object: object}})
}

// await returns the first operation from an entry on whose description matches.
func (w *world) await(since int, pattern string) *history.Operation {
	var found *history.Operation
	w.Eventually(func() (seen []string) {
		for _, entry := range w.history.Entries()[since:] {
			if o := entry.Operation; o != nil {
				text := fmt.Sprintf("read=%t %s by %s after %s: %s", o.Read, o.Outcome, o.Server, o.Successor, o.Error)
				if seen = append(seen, text); found == nil && regexp.MustCompile(pattern).MatchString(text) {
					found = o
				}
			}
		}
		return slices.Compact(seen)
	}).WithOffset(1).Should(ContainElement(MatchRegexp(pattern)))
	return found
}

// after does something, and returns the first operation since whose description matches.
func (w *world) after(do func(), pattern string) *history.Operation {
	since := len(w.history.Entries())
	do()
	return w.await(since, pattern)
}

func (w *world) sql(statement string) func() { return func() { w.server.SQL(statement) } }

func (w *world) audit(ctx context.Context) *history.Audit {
	w.Stop()
	w.Expect(w.Audit(ctx, nil)).To(BeEmpty())
	entries := w.history.Entries()
	return entries[len(entries)-1].Audit
}

func TestClientsRecordWhatTheyAreTold(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "--autocommit=0", "--skip-log-bin")
	w.await(0, "refused by  after : the Service has no ready pod")
	first := w.after(func() { w.leadTo("old") }, "read=false acknowledged by pod/old after :")
	w.await(0, "read=true acknowledged by pod/old")
	// It binds no user who has every right.
	refused := w.after(w.sql("SET GLOBAL read_only = ON"), "refused by pod/old after : Error 1290")
	w.after(w.sql("SET GLOBAL read_only = OFF"), "read=false acknowledged")

	heal := w.links.Impair(network.Fault{Parties: []history.Party{"pod/old"}}).Heal
	last := w.after(func() { w.leadTo("new") }, "read=false acknowledged by pod/new after :")
	w.after(func() { w.Expect(heal()).To(Succeed()) }, "read=false acknowledged by pod/old after pod/new")

	rows := w.audit(t.Context()).Rows
	w.Expect(rows).To(ContainElements(first.Row, last.Row))
	w.Expect(rows).NotTo(ContainElement(refused.Row))

	w.server.SQL("DROP DATABASE seatrial_traffic")
	w.after(func() { w.Start(t.Context()) }, "refused by pod/new after : Error 1049")
	w.Expect(w.audit(t.Context())).To(And(HaveField("Primary", true), HaveField("Rows", BeEmpty())))
}

func TestACommitThatWaitsForAReplicaIsUnknownUntilItIsAnswered(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "--plugin-load-add=semisync_source.so", "--loose-rpl-semi-sync-source-timeout=3600000")
	w.after(func() { w.leadTo("old") }, "read=false acknowledged")
	block := func() (row int64) {
		w.server.SQL("SET GLOBAL rpl_semi_sync_source_enabled = ON")
		const waiting = "FROM information_schema.processlist WHERE state LIKE '%semi-sync ACK%'"
		w.Eventually(func() string { return w.server.Value("SELECT COUNT(*) " + waiting) }).Should(Equal("1"))
		w.Expect(fmt.Sscanf(w.server.Value("SELECT info "+waiting), "INSERT INTO seatrial_traffic.rows_1 VALUES (%d)", &row)).To(Equal(1))
		return row
	}
	release := w.sql("SET GLOBAL rpl_semi_sync_source_enabled = OFF")

	row := block()
	w.Expect(w.after(release, "read=false").Row).To(Equal(row))

	row = block()
	cut := w.after(w.Stop, "unknown by pod/old after : no answer by the time that the clients stopped")
	audit := w.audit(t.Context())
	w.Expect(cut.Row).To(Equal(row))
	w.Expect(audit.Committing).To(Equal([]int64{row}))
	w.Expect(audit.Rows).NotTo(ContainElement(row))
	release()
	w.Eventually(func() []int64 { return w.audit(t.Context()).Rows }).Should(ContainElement(row))

	w.server.SQL("SET GLOBAL read_only = ON")
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	w.Expect(w.AwaitPrimary(ctx)).To(MatchError("pod/old: the server is read-only"))
}
