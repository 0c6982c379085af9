package bench_test

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// release is the commit that had neither containers nor the real network.
const release = "c46303a82941271f60d2fbae239a650e45311f82"

// BenchmarkStubsBesideRelease runs scenarios of stub pods, without a controller and
// with one, on the released command and on this one's two networks, in turns.
func BenchmarkStubsBesideRelease(b *testing.B) {
	dir := b.TempDir()
	build := exec.CommandContext(b.Context(), "sh", "-ec", `git archive "$0" | tar -xC "$1"; cd "$1"; go build ./cmd/seatrial`, release, dir)
	build.Dir = cli.Root()
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("build the release: %v\n%s", err, output)
	}
	run := func(program string, flags ...string) time.Duration {
		args := []string{"run", "e2e/bench/testdata/stubs.yaml", "scenarios/examples/crash-after.yaml", "--repeat", "40"}
		command := cli.New(b, append(args, flags...)...)
		command.Path = program
		return timed(func() { command.Finish(b).Want(b, 0, "80 passed") })
	}
	current := filepath.Join(cli.Bin(b), "seatrial")
	var released, loopback, namespaces []time.Duration
	for range 3 {
		released = append(released, run(filepath.Join(dir, "seatrial")))
		loopback = append(loopback, run(current, "--network", "loopback"))
		namespaces = append(namespaces, run(current, "--network", "namespaces"))
	}
	b.ReportMetric(median(released).Seconds(), "release-s")
	b.ReportMetric(median(loopback).Seconds()/median(released).Seconds(), "loopback/release")
	b.ReportMetric(median(namespaces).Seconds()/median(released).Seconds(), "namespaces/release")
}
