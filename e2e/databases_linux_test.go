package e2e_test

import (
	"os/exec"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/report"
)

// judgement is what a scenario with real servers must come to.
type judgement struct {
	verdict verdict.Verdict
	// has are fragments of the run's text. It may have no warning but among them.
	has []string
	// writers acknowledged writes, in that order, and audited had their rows read. Nil is any.
	writers, audited []history.Party
}

func needServers(t *testing.T, programs ...string) {
	cli.Long(t)
	networktest.NeedNamespaces(t)
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%v; see `make test-databases`", err)
		}
	}
}

func (want judgement) check(t *testing.T, path string, programs ...string) {
	needServers(t, programs...)
	g, outcome := NewWithT(t), cli.Run(t, "run", path)
	run := outcome.Report(t).Runs[0]
	text := report.RunText(run, "")
	t.Log(text)
	g.Expect(run.Verdict).To(Equal(want.verdict))
	for _, fragment := range want.has {
		g.Expect(text).To(ContainSubstring(fragment))
	}
	if want.verdict == verdict.Pass && len(want.has) == 0 {
		g.Expect(text).NotTo(ContainSubstring("warning"))
	}
	var writers, audited []history.Party
	for _, entry := range outcome.History(t, run) {
		if o := entry.Operation; o != nil && !o.Read && o.Outcome == history.Acknowledged && !slices.Contains(writers, o.Server) {
			writers = append(writers, o.Server)
		}
		if entry.Audit != nil {
			audited = append(audited, entry.Audit.Server)
		}
	}
	if want.writers != nil {
		g.Expect(writers).To(Equal(want.writers))
		g.Expect(audited).To(Equal(want.audited))
	}
}

func TestDatabasesAreJudgedOnRealServers(t *testing.T) {
	const lost = "which the final primary, pod/db-1, lacks"
	first, second := []history.Party{"pod/db-0"}, []history.Party{"pod/db-1"}
	both := slices.Concat(first, second)
	postgres, redis := []string{"openssl", "postgres"}, []string{"openssl", "redis-server"}
	for _, c := range []struct {
		name     string
		programs []string
		judgement
	}{
		{"postgres/safe", postgres, judgement{verdict.Pass, nil, both, second}},
		{"postgres/lossy", postgres, judgement{verdict.Fail, []string{"service/primary: lost ", "pod/db-0 acknowledged rows ", lost}, both, second}},
		{"postgres/tls", postgres, judgement{verdict.Pass, []string{"the rows of pod/db-1 were not compared, as the account lacks the role pg_read_all_stats"}, first, first}},
		{"postgres/wrong-name", postgres, judgement{verdict.Fail, []string{"certificate is valid for primary, not other"}, nil, nil}},
		{"postgres/stale", postgres, judgement{verdict.Fail, []string{"missed an earlier write", "pod/db-1 showed client 4", " 0 lost"}, first, both}},
		{"postgres/haproxy", append(postgres, "haproxy"), judgement{verdict.Fail, []string{"service/proxy: lost ", "pod/db-0 acknowledged rows ", lost}, both, second}},
		{"postgres/pgbouncer", append(postgres, "pgbouncer"), judgement{verdict.Pass, nil, both, second}},
		{"redis/safe", redis, judgement{verdict.Pass, nil, both, slices.Concat(second, first)}},
		{"redis/lossy", redis, judgement{verdict.Fail, []string{"service/primary: lost ", lost, "a deposed primary acknowledged"}, both, second}},
		{"redis/tls", redis, judgement{verdict.Pass, []string{"the rows of pod/db-1 were not compared, as the account lacks the command INFO"}, first, first}},
		{"redis/wrong-authority", redis, judgement{verdict.Error, []string{"no write was acknowledged", "certificate signed by unknown authority"}, nil, nil}},
		{"redis/haproxy", append(redis, "haproxy"), judgement{verdict.Fail, []string{"service/proxy: lost ", "pod/db-0 acknowledged rows ", lost}, both, second}},
		{"mysql/tls", []string{"openssl"}, judgement{verdict.Pass, []string{"since it may not make them a user"}, nil, nil}},
		{"mysql/haproxy", []string{"haproxy"}, judgement{verdict.Fail, []string{"service/proxy: lost ", "pod/db-0 acknowledged rows ", lost}, both, second}},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, "e2e/testdata/databases/"+c.name+".yaml", c.programs...) })
	}
}

func TestDatabasesOfOtherKindsTakeACommandAsClient(t *testing.T) {
	judgement{verdict: verdict.Pass}.check(t, "examples/etcd", "etcd", "python3")
}

func TestDatabasesInProcessesAreCutOffFromEitherKindOfClient(t *testing.T) {
	needServers(t, "redis-server", "redis-cli")
	g := NewWithT(t)
	for _, run := range cli.Run(t, "run", "e2e/testdata/databases/redis/process.yaml").Want(t, 0, "2 passed").Report(t).Runs {
		g.Expect(run.Traffic).To(And(HaveLen(2), HaveEach(HaveField("OutageSeconds", BeNumerically(">", 1.5)))), run.Name)
	}
}
