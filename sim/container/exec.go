package container

import (
	"cmp"
	"context"
	"errors"
	"io"
	"regexp"
	"syscall"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// exitInterval is the rest between asking for a command's exit code, which the
// engine records only after it has closed the command's output.
const exitInterval = 5 * time.Millisecond

// ownLoopback means the pod in a cluster. On the host's network it would lead to the host's servers.
var ownLoopback = regexp.MustCompile(`127\.0\.0\.1\b`)

// Exec goes to the engine itself, as testcontainers gives a command no input and holds back its output.
func (c *container) Exec(ctx context.Context, command []string, streams cri.Streams) (int, error) {
	options := client.ExecCreateOptions{AttachStdin: streams.In != nil, AttachStdout: true, AttachStderr: true}
	for _, word := range command {
		options.Cmd = append(options.Cmd, ownLoopback.ReplaceAllLiteralString(word, c.spec.BindIP.String()))
	}
	created, err := c.docker.ExecCreate(ctx, c.id, options)
	if err != nil {
		return 0, err
	}
	attached, err := c.docker.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return 0, err
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, attached.Close)()
	if streams.In != nil {
		// This ends with the first Read to return after the command has, which need not take its input.
		go func() {
			_, _ = io.Copy(attached.Conn, streams.In)
			_ = attached.CloseWrite()
		}()
	}
	_, err = stdcopy.StdCopy(cmp.Or(streams.Out, io.Discard), cmp.Or(streams.Err, io.Discard), attached.Reader)
	// An engine that closes the connection on unread input resets it. If it has died instead, asking for the code fails.
	unread := streams.In != nil && errors.Is(err, syscall.ECONNRESET)
	if err != nil && !unread {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	for {
		state, err := c.docker.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
		if err != nil || !state.Running {
			return state.ExitCode, err
		}
		time.Sleep(exitInterval)
	}
}
