package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// container is one start of a container.
type container struct {
	host         network.PrivateHost
	crun, bundle string
	files        fileSystem
	// template is what every process in it is like.
	template specs.Process
	// process is crun, which waits for the container's first process, pid, and exits as that does.
	process *proc.Process
	pid     int
	began   time.Time

	// mu guards execs, which holds crun for each command that is being executed, and frozen.
	mu     sync.Mutex
	execs  map[*proc.Process]struct{}
	frozen bool
}

func (c *container) PID() int      { return c.pid }
func (c *container) ExitCode() int { return c.process.ExitCode() }

func (c *container) Ready() <-chan struct{} { return cri.AlreadyReady() }
func (c *container) Done() <-chan struct{}  { return c.process.Done() }

// Processes has those of the commands that are being executed too, and none of crun's.
func (c *container) Processes() (pids []int) {
	c.mu.Lock()
	cruns := append(slices.Collect(maps.Keys(c.execs)), c.process)
	c.mu.Unlock()
	for _, crun := range cruns {
		pids = append(pids, slices.DeleteFunc(crun.Members(), func(pid int) bool { return pid == crun.PID() })...)
	}
	slices.Sort(pids)
	return slices.Compact(pids)
}

// Terminate signals the first process alone, which ignores that unless it has a handler.
func (c *container) Terminate() error {
	written := strings.ToUpper(c.files.config.StopSignal)
	number, _ := strconv.Atoi(written)
	signal := cmp.Or(syscall.Signal(number), unix.SignalNum("SIG"+strings.TrimPrefix(written, "SIG")), syscall.SIGTERM)
	// No kubelet is so quick that it signals a program which has had no time to set its handler.
	const startupGrace, pause = time.Second, 2 * time.Millisecond
	for time.Since(c.began) < startupGrace && c.wouldIgnore(signal) {
		time.Sleep(pause)
	}
	return c.signal(signal)
}

var caughtSignals = regexp.MustCompile(`(?m)^SigCgt:\s*(\w+)$`)

// wouldIgnore is false of a process that has gone.
func (c *container) wouldIgnore(signal syscall.Signal) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(c.pid) + "/status")
	match := caughtSignals.FindSubmatch(status)
	if match == nil {
		return false
	}
	caught, err := strconv.ParseUint(string(match[1]), 16, 64)
	return err == nil && caught&(1<<(signal-1)) == 0
}

// Kill leaves it to the kernel to end the other processes, and to crun to wait for that.
func (c *container) Kill() error { return errors.Join(c.signal(syscall.SIGKILL), c.Resume()) }

func (c *container) signal(signal syscall.Signal) error {
	select {
	case <-c.process.Done():
		return nil
	default:
	}
	if err := syscall.Kill(c.pid, signal); !errors.Is(err, syscall.ESRCH) {
		return os.NewSyscallError("kill", err)
	}
	return nil
}

func (c *container) Freeze() error { return c.setFrozen(true, (*proc.Process).Freeze) }

func (c *container) Resume() error { return c.setFrozen(false, (*proc.Process).Resume) }

func (c *container) setFrozen(frozen bool, apply func(*proc.Process)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !frozen && !c.frozen {
		return nil
	}
	c.frozen = frozen
	apply(c.process)
	for exec := range c.execs {
		apply(exec)
	}
	return nil
}

// Exec runs a command as the container's user. The kernel ends it with the container.
func (c *container) Exec(ctx context.Context, command []string, streams cri.Streams) (int, error) {
	description := c.template
	if description.Args = c.files.resolve(command); len(command) == 0 {
		return 0, errors.New("the command is empty")
	}
	file, err := os.CreateTemp(c.bundle, "exec")
	if err != nil {
		return 0, err
	}
	log := file.Name() + ".log"
	defer os.Remove(file.Name())
	defer os.Remove(log)
	if err := errors.Join(json.NewEncoder(file).Encode(description), file.Close()); err != nil {
		return 0, err
	}
	spec, mounts := c.command(log, streams, "exec", "--process", file.Name(), name)
	process, err := c.startExec(spec, mounts)
	if err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	code := process.ExitCode()
	c.mu.Lock()
	delete(c.execs, process)
	c.mu.Unlock()
	if message := lastError(log); message != "" && code != 0 {
		return 0, errors.New(message)
	}
	return code, ctx.Err()
}

func (c *container) startExec(spec proc.Spec, mounts []network.Mount) (*proc.Process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.frozen {
		return nil, errors.New("cannot exec in a frozen container")
	}
	process, err := c.host.StartAsRoot(spec, mounts...)
	if err == nil {
		c.execs[process] = struct{}{}
	}
	return process, err
}
