package container

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// haltInterval is the rest between looks at a process that has been told to stop.
// The kernel has no event for one that is not our child.
const haltInterval = time.Millisecond

// processTree is a container's first process and its descendants.
//
// They are frozen by SIGSTOP, as a local server is, and not by the engine's pause.
// Docker resumes a paused container to deliver SIGTERM, and under cgroups v1 a
// paused one outlives the watchdog's SIGKILL.
type processTree struct {
	// root is nil if the container exited before it was seen to run.
	root *os.Process

	mu sync.Mutex
	// stopped has each parent before its children.
	stopped []*os.Process
}

// exited reports whether the first process is dead, collected or not.
func (t *processTree) exited() bool {
	if t.root == nil || errors.Is(t.root.Signal(syscall.Signal(0)), os.ErrProcessDone) {
		return true
	}
	process, err := procfs.NewProc(t.root.Pid)
	if err != nil {
		return true
	}
	stat, err := process.Stat()
	return err != nil || stat.State == "Z" || stat.State == "X"
}

// freeze stops a parent before it lists the children, so that none is forked
// unseen, and no ID that it lists is reused. It is content with a tree that is
// frozen already, or has exited.
func (t *processTree) freeze() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.root == nil || len(t.stopped) > 0 {
		return nil
	}
	for queue := []*os.Process{t.root}; len(queue) > 0; queue = queue[1:] {
		t.stopped = append(t.stopped, queue[0])
		children, err := halt(queue[0])
		if err != nil {
			return errors.Join(fmt.Errorf("stop process %d: %w", queue[0].Pid, err), t.continueAll())
		}
		queue = append(queue, children...)
	}
	return nil
}

func (t *processTree) resume() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.continueAll()
}

// continueAll needs t.mu.
func (t *processTree) continueAll() (failed error) {
	for _, process := range slices.Backward(t.stopped) {
		if err := process.Signal(syscall.SIGCONT); err != nil && !errors.Is(err, os.ErrProcessDone) {
			failed = errors.Join(failed, fmt.Errorf("resume process %d: %w", process.Pid, err))
		}
	}
	t.stopped = nil
	return failed
}

// halt stops a process, and returns its children once none of its threads runs.
func halt(process *os.Process) ([]*os.Process, error) {
	if err := process.Signal(syscall.SIGSTOP); errors.Is(err, os.ErrProcessDone) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(answerLimit); runs(process.Pid); time.Sleep(haltInterval) {
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("it still runs %s after SIGSTOP", answerLimit)
		}
	}
	return childrenOf(process.Pid)
}

// runs reports whether a process has a thread that is neither stopped nor dead.
func runs(pid int) bool {
	// A process that has gone has no threads.
	threads, _ := procfs.AllThreads(pid)
	return slices.ContainsFunc(threads, func(thread procfs.Proc) bool {
		stat, err := thread.Stat()
		return err == nil && !strings.Contains("TtZX", stat.State)
	})
}

func childrenOf(pid int) ([]*os.Process, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	var children []*os.Process
	for _, candidate := range all {
		if stat, err := candidate.Stat(); err != nil || stat.PPID != pid {
			continue
		}
		child, err := os.FindProcess(candidate.PID)
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	return children, nil
}
