package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

const goodAndTypo = `
-- good.yaml --
` + header + `steps: [{sleep: 1ms}]
-- typo.yaml --
` + header + `steps: [{slep: 1ms}]
`

// A shard with nothing to do passes, and needs no control plane to do so.
const idleShard = "seatrial run good.yaml --shard 1/2"

var redMarks = map[string]*regexp.Regexp{
	"junit.xml":   regexp.MustCompile(`<(error|failure) `),
	"report.json": regexp.MustCompile(`"errors": \[|"verdict": "fail"`),
	"index.html":  regexp.MustCompile(`"errors":\[|"status":"fail","name"`),
}

// greenReports names the reports in dir that show nothing wrong.
func greenReports(dir string) (names []string) {
	for name, mark := range redMarks {
		if content, err := os.ReadFile(filepath.Join(dir, name)); err == nil && !mark.Match(content) {
			names = append(names, name)
		}
	}
	return names
}

func TestNoReportIsGreenAfterACommandThatDidNotPass(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		line, out string
		status    int
	}{
		{"seatrial run typo.yaml", "seatrial-out", 2},
		{"seatrial run", "seatrial-out", 2},
		{"seatrial rnu good.yaml", "seatrial-out", 2},
		{"seatrial --bogus run good.yaml", "seatrial-out", 2},
		{"seatrial run good.yaml --jbos 2 --out out", "out", 2},
		{"seatrial run good.yaml --jobs --out out", "out", 2},
		{"seatrial run good.yaml --tags --out out", "out", 2},
		{"seatrial run good.yaml --run other --out=out", "out", 2},
		{"seatrial explore good.yaml --faults fire --out out", "out", 2},
		{"seatrial shrink good.yaml typo.yaml --out out", "out", 2},
		{"seatrial report nowhere --out out", "out", 2},
		{"seatrial report nowhere else", "seatrial-out", 2},
		{"seatrial report --bogus out", "out", 2},
		{"seatrial report out out --out out", "out", 2},
		{"seatrial report out", "out", 3}, // The other shard is missing.
		{"GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=. " + idleShard, "seatrial-out", 3},
		// No file can grow, and then only the page cannot.
		{"ulimit -f 0; " + idleShard, "seatrial-out", 3},
		{"ulimit -f 8; " + idleShard, "seatrial-out", 3},
	} {
		t.Run(c.line, func(t *testing.T) {
			g, dir := NewWithT(t), cli.Files(t, goodAndTypo)
			shell(t, dir, idleShard+" --out "+c.out).Want(t, 0)
			g.Expect(greenReports(filepath.Join(dir, c.out))).To(HaveLen(3))
			shell(t, dir, c.line).Want(t, c.status)
			g.Expect(greenReports(filepath.Join(dir, c.out))).To(BeEmpty())
		})
	}
}

func TestAShardWithAMistypedCommandDoesNotMergeAsItsEarlierPass(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), cli.Files(t, goodAndTypo)
	shell(t, dir, idleShard+" --out shard").Want(t, 0)
	shell(t, dir, "seatrial rnu good.yaml --shard 1/2 --out shard").Want(t, 2)
	shell(t, dir, "seatrial report shard --out merged").Want(t, 3)
	g.Expect(os.ReadFile(filepath.Join(dir, "merged", "report.json"))).To(ContainSubstring("rnu"))
}

func TestCommandsThatWriteNoReportsLeaveThemAlone(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), cli.Files(t, goodAndTypo)
	shell(t, dir, "seatrial run --jbos").Want(t, 2)
	g.Expect(filepath.Join(dir, "seatrial-out")).NotTo(BeAnExistingFile())
	shell(t, dir, idleShard+"; seatrial run --help; ! seatrial lint typo.yaml && ! seatrial lnit typo.yaml").Want(t, 0)
	g.Expect(greenReports(filepath.Join(dir, "seatrial-out"))).To(HaveLen(3))
}

func TestASecondCommandIsRefusedUntilTheFirstIsKilled(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), cli.Files(t, goodAndTypo+"-- long.yaml --\n"+header+"steps: [{sleep: 4m}]\n")
	out := filepath.Join(dir, "seatrial-out")
	shell(t, dir, idleShard).Want(t, 0)
	first := cli.New(t, "run", filepath.Join(dir, "long.yaml"), "-v", "--out", out).Launch(t)
	first.Await(t, "RUN ")
	for line, status := range map[string]int{idleShard: 3, "seatrial report seatrial-out": 3, "seatrial run typo.yaml": 2, "seatrial run --jbos": 2} {
		shell(t, dir, line).Want(t, status, "another command is using it")
	}
	g.Expect(first.Process.Signal(syscall.SIGKILL)).To(Succeed())
	g.Expect(first.End().Report(t).Errors).To(ConsistOf(ContainSubstring("has not finished")))
	g.Expect(greenReports(out)).To(BeEmpty())
	shell(t, dir, idleShard).Want(t, 0)
}

func TestWithNobodyReadingTheReportsAreWrittenAndChildrenStillDieOfABrokenPipe(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	command := cli.New(t, "run", "-v", cli.Files(t, "-- pipe.yaml --\n"+header+`steps:
  - run: [sh, -c, 'sh -c "kill -PIPE \$\$"; echo "status $?"']
    stdout: status 141
`))
	reader, writer, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer writer.Close()
	g.Expect(reader.Close()).To(Succeed())
	command.Stdout, command.Stderr = writer, writer
	err = command.Run()
	g.Expect(verdicts(cli.Outcome{Out: command.Out}.Report(t))).To(ConsistOf(HavePrefix("pipe pass")))
	g.Expect(err).NotTo(HaveOccurred())
}

func TestWhatAControllerOrAFileSaysIsNoCommandToGitHub(t *testing.T) {
	t.Parallel()
	dir := cli.Files(t, `
-- noisy.yaml --
`+header+`controllers:
  noisy: {command: [sh, -c, 'printf "::error::x\n  ::stop-commands::y\na\r::error::z ##[error]w\033[2K\n"; exit 7']}
steps: [{sleep: 1m}]
`)
	const onGitHub = "GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=summary.md "
	ran := shell(t, dir, onGitHub+"seatrial run -v noisy.yaml").Want(t, 1, `\::error::x`, "\n::error file=")
	refused := shell(t, dir, onGitHub+"seatrial run '::error::x ##[error]'").Want(t, 2, `\::error::x`)
	for line := range strings.Lines(ran.Output + refused.Output + read(t, filepath.Join(dir, "summary.md"))) {
		if regexp.MustCompile(`^\s*::|##\[|[\r\x1b]`).MatchString(strings.TrimPrefix(line, "::error file=")) {
			t.Errorf("GitHub would obey %q", line)
		}
	}
}
