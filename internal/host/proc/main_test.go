package proc_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// harnessVariable makes the test binary a harness that runs the script which it holds.
const harnessVariable = "SEATRIAL_TEST_HARNESS"

func TestMain(m *testing.M) {
	if script := os.Getenv(harnessVariable); script != "" {
		dir, _, err := proc.Scratch()
		fmt.Println(must(dir, err))
		os.Exit(must(proc.Start(proc.Spec{Path: "/bin/sh", Args: []string{"-c", script}, Env: os.Environ(), Dir: dir, Stdout: os.Stdout})).ExitCode())
	}
	SetDefaultEventuallyTimeout(20 * time.Second)
	goleak.VerifyTestMain(m)
}

// must takes the results of a call that a test cannot go on without.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
