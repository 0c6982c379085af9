package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// name is what crun calls every container: each has a state directory of its own.
const name = "container"

// Start implements [cri.Runtime].
func (r Runtime) Start(ctx context.Context, spec cri.Spec) (cri.Container, error) {
	host, private := spec.Host.(network.PrivateHost)
	if !private {
		return nil, errors.New("a container needs `network: namespaces`")
	}
	crun, err := r.Engine.findCrun(ctx)
	if err != nil {
		return nil, err
	}
	root, err := r.rootOf(ctx, spec.Image)
	if err != nil {
		return nil, err
	}
	if spec.Mounts, err = withKubeletFiles(spec, host); err != nil {
		return nil, err
	}
	c := &container{host: host, crun: crun, bundle: spec.Scratch, execs: map[*proc.Process]struct{}{}}
	if c.files, err = root.assemble(spec.Scratch, spec.Mounts); err != nil {
		return nil, err
	}
	config, err := describe(spec, c.files)
	if err != nil {
		return nil, err
	}
	c.template = *config.Process
	encoded, err := json.Marshal(config)
	if err == nil {
		err = os.WriteFile(filepath.Join(c.bundle, "config.json"), encoded, 0o600)
	}
	if err == nil {
		err = c.run(ctx, spec)
	}
	if err != nil {
		return nil, err
	}
	c.began = time.Now()
	return c, nil
}

// withKubeletFiles adds those that every container has, unless a volume is in their place.
func withKubeletFiles(spec cri.Spec, host network.PrivateHost) ([]cri.Mount, error) {
	files, err := host.ResolverFiles()
	if err != nil {
		return nil, err
	}
	if path := spec.Container.TerminationMessagePath; path != "" {
		log := filepath.Join(spec.Scratch, cri.TerminationLog)
		if err := errors.Join(os.WriteFile(log, nil, 0o600), os.Chmod(log, 0o666)); err != nil {
			return nil, err
		}
		files = append(slices.Clone(files), network.Mount{Source: log, Target: path})
	}
	mounts := slices.Clone(spec.Mounts)
	for _, file := range files {
		if !slices.ContainsFunc(mounts, func(m cri.Mount) bool { return filepath.Clean(m.Path) == file.Target }) {
			mounts = append(mounts, cri.Mount{HostPath: file.Source, Path: file.Target})
		}
	}
	return mounts, nil
}

// command describes a call of crun, which writes its own errors to log. No stream
// is left as /dev/null: crun gives its streams to the container's user, and an old
// one may do so even with that device, which is the machine's.
func (c *container) command(log string, streams cri.Streams, args ...string) (proc.Spec, []network.Mount) {
	global := []string{"--root", filepath.Join(c.bundle, "state"), "--cgroup-manager", "disabled", "--log", log, "--log-format", "json"}
	return proc.Spec{
		Path: c.crun, Args: append(global, args...), Dir: c.bundle,
		Stdin: cmp.Or[io.Reader](streams.In, strings.NewReader("")), Stdout: cmp.Or(streams.Out, io.Discard), Stderr: cmp.Or(streams.Err, io.Discard),
	}, hiddenCgroups()
}

// hiddenCgroups keeps crun from seeing a mix of both versions, which it refuses even if it is to use none.
func hiddenCgroups() []network.Mount {
	if _, err := os.Stat("/sys/fs/cgroup/unified"); err != nil {
		return nil
	}
	return []network.Mount{{Source: "tmpfs", Target: "/sys/fs/cgroup", Type: "tmpfs"}}
}

// run returns once crun has said which process is the container's first.
func (c *container) run(ctx context.Context, spec cri.Spec) error {
	pidFile, log := filepath.Join(c.bundle, "pid"), filepath.Join(c.bundle, "crun.log")
	if err := unix.Mkfifo(pidFile, 0o600); err != nil {
		return os.NewSyscallError("mkfifo", err)
	}
	pipe, err := os.OpenFile(pidFile, os.O_RDWR|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer pipe.Close()
	command, mounts := c.command(log, cri.Streams{In: spec.Input, Out: spec.Output, Err: spec.Output}, "run", "--no-new-keyring", "--pid-file", pidFile, name)
	if c.process, err = c.host.StartAsRoot(command, slices.Concat(c.files.before, mounts)...); err != nil {
		return explainOverlay(err)
	}

	said := make(chan string, 1)
	go func() {
		text := make([]byte, 32)
		n, _ := pipe.Read(text)
		said <- strings.TrimSpace(string(text[:n]))
	}()
	var text string
	select {
	case text = <-said:
	case <-ctx.Done():
		c.process.Kill()
		_ = pipe.SetReadDeadline(time.Now())
		<-said
		return context.Cause(ctx)
	case <-c.process.Done():
		// This comes after whatever crun has written.
		_, _ = pipe.WriteString("\n")
		text = <-said
	}
	if c.pid, err = strconv.Atoi(text); err != nil {
		c.process.Kill()
		return startFailure(log, c.process.ExitCode())
	}
	return nil
}

// startFailure tells what a container's own description caused, as it would in a cluster, from what this machine did.
func startFailure(log string, code int) error {
	message := lastError(log)
	if message == "" {
		return fmt.Errorf("crun exited with status %d", code)
	}
	for _, words := range []string{"executable", "not a regular file", "chdir", "Not a directory", "Read-only file system"} {
		if strings.Contains(message, words) {
			return &cri.Refusal{Reason: "RunContainerError", Cause: errors.New(message)}
		}
	}
	return fmt.Errorf("crun: %s (`seatrial doctor` says what this host can do)", message)
}

// lastError reads crun's log, which is empty or absent if all went well.
func lastError(log string) (message string) {
	text, _ := os.ReadFile(log)
	for line := range strings.Lines(string(text)) {
		var entry struct{ Level, Msg string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Level == "error" {
			message = entry.Msg
		}
	}
	return message
}
