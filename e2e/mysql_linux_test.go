package e2e_test

import (
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sandbox"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
)

const (
	demo     = "scenarios/mysql/failover-under-load.yaml"
	handmade = "e2e/testdata/handmade"
)

func TestTheDemoFailsAndNamesTheLostWritesOnceReplicationIsAsynchronous(t *testing.T) {
	t.Parallel()
	mysqltest.Need(t)
	g := NewWithT(t)
	outcome := cli.Run(t, "run", "e2e/testdata/asynchronous.yaml").Want(t, 1, "asynchronous.yaml:10: traffic service/db-primary: lost ")
	run := outcome.Report(t).Runs[0]
	g.Expect(run.Failure.Details[0]).To(MatchRegexp(`^pod/db-0 acknowledged rows \d+.*, which the final primary, pod/db-[12], lacks$`))

	// The count is made again here, from the saved history alone.
	lost := map[int64]bool{}
	for _, entry := range outcome.History(t, run) {
		if o := entry.Operation; o != nil && !o.Read && o.Outcome == history.Acknowledged {
			lost[o.Row] = true
		}
		if entry.Audit != nil && entry.Audit.Primary {
			for _, row := range entry.Audit.Rows {
				delete(lost, row)
			}
		}
	}
	g.Expect(run.Traffic[0].Lost).To(And(Equal(len(lost)), BeNumerically(">", 0), BeNumerically("<", run.Traffic[0].Acknowledged)))
}

func TestTheChecksJudgeServersThatNoOperatorManages(t *testing.T) {
	t.Parallel()
	mysqltest.Need(t)
	wanted := map[string]struct {
		verdict verdict.Verdict
		// has are fragments of the run's text, and lacks one that it must not have.
		has   []string
		lacks string
		// outage is the least that the faults must have caused.
		outage time.Duration
	}{
		"failover":     {verdict: verdict.Pass, has: []string{" 0 lost"}, lacks: "warning", outage: 300 * time.Millisecond},
		"every-fault":  {verdict: verdict.Pass, has: []string{" 0 lost"}, lacks: "warning", outage: 300 * time.Millisecond},
		"stuck-commit": {verdict: verdict.Pass, has: []string{" 0 lost", " 4 unknown"}, lacks: "warning", outage: time.Second},
		"by-name":      {verdict: verdict.Pass, has: []string{" 0 lost"}, lacks: "warning"},
		"split-brain":  {verdict: verdict.Fail, has: []string{"service/primary: lost ", "a deposed primary acknowledged", "after the Service had moved to pod/db-1"}, lacks: " 0 lost"},
		"dirty-read":   {verdict: verdict.Fail, has: []string{"vanished after being read", "pod/db-0 showed row", " 0 lost"}, lacks: "also:"},
		"diverged":     {verdict: verdict.Fail, has: []string{"pod/db-1 holds row -1, which the primary lacks", "maxOutage is 200ms"}, lacks: "vanished"},
		"bad-option":   {verdict: verdict.Fail, has: []string{"the mysqld of pod/db exited with status 1", "'BRAILLE' to 'binlog_format'"}, lacks: "traffic"},
		"read-only":    {verdict: verdict.Error, has: []string{"no write was acknowledged, so none could be lost", "pod/db-0: the server is read-only"}, lacks: " 0 lost"},
		"no-service":   {verdict: verdict.Error, has: []string{"there is no service/primery"}, lacks: " 0 lost"},
		"not-mysql":    {verdict: verdict.Error, has: []string{"pod/db-0 has no container whose runtime is mysql"}, lacks: "traffic to"},
	}
	args := []string{"run", handmade, "--jobs", "4"}
	if err := sandbox.Check(); err != nil {
		t.Logf("names are not tested: %v", err)
		args = append(args, "--tags", "!names")
		delete(wanted, "by-name")
	}
	runs := cli.Run(t, args...).Report(t).Runs
	NewWithT(t).Expect(runs).To(HaveLen(len(wanted)))
	for _, run := range runs {
		t.Run(run.Name, func(t *testing.T) {
			g, want, text := NewWithT(t), wanted[run.Name], report.RunText(run, "")
			g.Expect(run.Verdict).To(Equal(want.verdict), text)
			for _, fragment := range want.has {
				g.Expect(text).To(ContainSubstring(fragment))
			}
			g.Expect(text).NotTo(ContainSubstring(want.lacks))
			if want.outage > 0 {
				g.Expect(run.Traffic[0].OutageSeconds).To(BeNumerically(">=", want.outage.Seconds()))
			}
		})
	}
}

// lonelyServer waits beside one mysqld, and has a step before that which kills it as a scenario may.
const lonelyServer = `
-- lonely.yaml --
` + header + `steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: db}
      spec:
        containers: [{name: mysql, image: "mysql:8.4", env: [{name: MYSQL_ROOT_PASSWORD, value: secret}]}]
  - {expect: pod/db, condition: Ready, within: 1m}
  - kill: pod/db
  - {sql: pod/db, query: SELECT 1, within: 1m}
  - sleep: 4m
`

func TestAMysqldThatDiesUnbiddenIsAnErrorWithTheCause(t *testing.T) {
	t.Parallel()
	mysqltest.Need(t)
	running := cli.New(t, "run", cli.Files(t, lonelyServer), "--repeat", "2", "--jobs", "1", "-v").Launch(t)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSEGV} {
		running.Await(t, "line .*sleep 4m")
		children := alive(cli.Descendants(t, running.Process.Pid))
		if err := syscall.Kill(children[slices.Index(names(children), "mysqld")].PID, signal); err != nil {
			t.Fatal(err)
		}
	}
	runs := running.End().Want(t, 3).Report(t).Runs
	g := NewWithT(t)
	g.Expect(runs[0].Failure.Message).To(HavePrefix("the mysqld of pod/db died of signal 9 (killed), which no step sent"))
	g.Expect(strings.Join(runs[0].Failure.Details, "\n")).To(ContainSubstring("ready for connections"))
	g.Expect(runs[1].Failure.Message).To(HavePrefix("the mysqld of pod/db crashed"))
	g.Expect(strings.Join(runs[1].Failure.Details, "\n")).To(ContainSubstring("got signal 11"))
}

const hoarder = `
-- hoarder.yaml --
` + header + `steps:
  - apply: $ROOT/` + handmade + `/servers.yaml
  - sql: pod/db-0
    query: CREATE DATABASE d; CREATE TABLE d.t (b LONGBLOB); INSERT INTO d.t SELECT REPEAT('x', 8000000) FROM mysql.help_topic LIMIT 50
    within: 2m
`

func TestAMysqldThatFillsTheScratchDiskIsAnErrorWithTheCause(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	scratch := t.TempDir()
	small := []string{"unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=300m tmpfs "$0" && exec "$@"`, scratch}
	probe := exec.Command(small[0], append(small[1:], "true")...)
	if output, err := probe.CombinedOutput(); err != nil {
		t.Skipf("this host allows no file system of the test's own: %v %s", err, output)
	}
	command := cli.New(t, "run", cli.Files(t, hoarder))
	command.Path, command.Args = probe.Path, slices.Concat(small, command.Args)
	command.Env = append(command.Env, "SEATRIAL_SCRATCH="+scratch)
	command.Finish(t).Want(t, 3, "the mysqld of pod/db-0 has filled the scratch disk")
}
