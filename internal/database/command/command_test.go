package command_test

import (
	"context"
	"net/netip"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/database/command"
	"github.com/seatrial/seatrial/internal/host/proc"
)

// rig runs a shell script as the client, and keeps what the driver reports.
type rig struct {
	command.Driver
	failure error
	note    string
}

var server = database.Server{Endpoint: database.Endpoint{Address: netip.MustParseAddrPort("127.0.0.1:7")}, User: "app"}

func connect(t *testing.T, script string, patience time.Duration) (*rig, database.Client) {
	r := &rig{}
	r.Driver = command.Driver{
		Table: 2, Patience: patience, Fail: func(err error) { r.failure = err }, Note: func(note string) { r.note = note },
		Start: func(spec proc.Spec) (*proc.Process, func(), error) {
			spec.Path, spec.Args, spec.Env = "sh", []string{"-c", script}, append(spec.Env, "PATH="+os.Getenv("PATH"))
			process, err := proc.Start(spec)
			return process, func() {}, err
		},
	}
	client, err := r.Connect(t.Context(), server, database.Table{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = client.Close() })
	return r, client
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOnlyAnOKForTheRowAcknowledgesAWrite(t *testing.T) {
	for name, c := range map[string]struct {
		answer, err                 string
		refused, survives, nonsense bool
	}{
		"ok":             {answer: `echo ok $row`, survives: true},
		"refused":        {answer: `echo refused $row $SEATRIAL_USER $SEATRIAL_HOST $SEATRIAL_PORT $SEATRIAL_TABLE`, err: "app 127.0.0.1 7 seatrial_traffic_2", refused: true, survives: true},
		"unknown":        {answer: `echo unknown $row`, err: "the client gave no reason", survives: true},
		"dies":           {answer: `echo no luck >&2; exit 3`, err: "exited with status 3; its last complaint: no luck"},
		"half a line":    {answer: `printf "ok $row"; exit`, err: "exited with status 0"},
		"another row":    {answer: `echo ok 4`, err: `answered "write 5" with "ok 4"`, nonsense: true},
		"chatter":        {answer: `echo connected`, err: `answered "write 5" with "connected"`, nonsense: true},
		"an empty line":  {answer: `echo`, err: `answered "write 5" with ""`, nonsense: true},
		"endless output": {answer: `head -c 17000000 /dev/zero`, err: "a line without end", nonsense: true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			r, client := connect(t, "while read verb row; do "+c.answer+"; done", time.Minute)
			_, err := client.Write(t.Context(), 5)
			if c.err == "" {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(err).To(MatchError(ContainSubstring(c.err)))
			}
			g.Expect(r.IsRefusal(err)).To(Equal(c.refused))
			g.Expect(client.Survives(err)).To(Equal(c.survives))
			g.Expect(r.failure != nil).To(Equal(c.nonsense))
			g.Expect(r.note != "").To(Equal(!c.survives && !c.nonsense))
		})
	}
}

func TestAClientThatHangsIsKilled(t *testing.T) {
	g := NewWithT(t)
	r, client := connect(t, "sleep 600", 50*time.Millisecond)
	_, err := client.Write(t.Context(), 1)
	g.Expect(err).To(And(MatchError(ContainSubstring("no answer for 50ms")), Not(Satisfy(r.IsRefusal)), Not(Satisfy(client.Survives))))

	_, client = connect(t, "sleep 600", time.Hour)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = client.Write(ctx, 1)
	g.Expect(err).To(MatchError(context.DeadlineExceeded))
}

func TestAReadNoticesThatRowsHaveGone(t *testing.T) {
	g := NewWithT(t)
	r, client := connect(t, `read a; echo rows 9 3; read a; echo rows; read verb from; echo rows 3 $from; read a; echo error down; read a; echo rows x; read a`, time.Minute)
	g.Expect(client.Newest(t.Context())).To(HaveField("Row", int64(9)))
	g.Expect(client.Newest(t.Context())).To(HaveField("Row", int64(3)))
	g.Expect(client.Newest(t.Context())).Error().To(MatchError("down"))
	g.Expect(r.failure).NotTo(HaveOccurred())
	g.Expect(client.Newest(t.Context())).Error().To(HaveOccurred())
	g.Expect(r.failure).To(MatchError(ContainSubstring(`with "rows x"`)))
}
