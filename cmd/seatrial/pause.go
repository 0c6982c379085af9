package main

import (
	"bufio"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
)

// pauser keeps a failed run up until the user presses Enter or interrupts.
func pauser(cmd *cobra.Command, out io.Writer) func(*runner.Run, verdict.Run) {
	entered := sync.OnceValue(func() <-chan struct{} { return lines(cmd.InOrStdin()) })
	return func(run *runner.Run, outcome verdict.Run) {
		kubeconfig, err := run.Kubeconfig()
		if err != nil {
			fmt.Fprintf(out, "cannot pause %s: %v\n", outcome.Name, err)
			return
		}
		fmt.Fprintf(out, "%s\nPaused, with everything up and its faults in force. In another shell:\n  export KUBECONFIG=%s\nPress Enter to go on, or Ctrl-C to stop.\n",
			report.RunText(outcome, ""), kubeconfig)
		select {
		case <-entered():
		case <-cmd.Context().Done():
		}
	}
}

// lines sends once for each line. The end of the input is not one, so a pause
// with no terminal lasts until a signal. The reader lives as long as the process.
func lines(in io.Reader) <-chan struct{} {
	each := make(chan struct{})
	go func() {
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			each <- struct{}{}
		}
	}()
	return each
}
