package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
)

// slowestExport is in bytes a second. An engine may copy a whole image before it sends any of it.
const slowestExport = 10 << 20

// engine is the image store of the local Docker engine, or of one with its API.
type engine struct {
	// silent is set once it has failed to answer, so that further images do not wait for it.
	silent atomic.Bool
}

// engineImage is what the engine has under a name. The id changes when the name is built anew.
type engineImage struct {
	id   string
	size int64
	// err says why there is none, and matches ErrMissing.
	err error
}

func (e *engine) lookUp(ctx context.Context, image string, limits limits) engineImage {
	docker, err := connect()
	if err != nil {
		return engineImage{err: missingError{err}}
	}
	defer docker.Close()
	id, size, err := e.inspect(ctx, docker, image, limits.engine)
	if err != nil {
		return engineImage{err: missingError{err}}
	}
	return engineImage{id: id, size: size}
}

// open has the engine export the image. Whatever keeps it from that matches ErrMissing.
func (i engineImage) open(ctx context.Context, c cache, image string, limits limits, progress *transfer) (*packedImage, error) {
	const origin = "the local engine"
	if i.err != nil {
		return nil, i.err
	}
	docker, err := connect()
	if err != nil {
		return nil, missingError{err}
	}
	defer docker.Close()
	progress.begin(origin, i.size)
	limit := 5*limits.engine + time.Duration(i.size/slowestExport)*time.Second
	export, err := awaitStream(ctx, limit, func(ctx context.Context) (io.ReadCloser, error) {
		return docker.ImageSave(ctx, []string{i.id})
	})
	if err != nil {
		return nil, missingError{fmt.Errorf("export: %w", err)}
	}
	defer export.Close()
	file, err := c.spool(io.TeeReader(export, progress))
	if err != nil {
		return nil, fmt.Errorf("export: %w", err)
	}
	return readArchive(origin, file, image)
}

func connect() (*client.Client, error) {
	host := cmp.Or(os.Getenv(client.EnvOverrideHost), client.DefaultDockerHost)
	if socket, ok := strings.CutPrefix(host, "unix://"); ok {
		if _, err := os.Stat(socket); err != nil {
			return nil, fmt.Errorf("there is none at %s", socket)
		}
	} else if !strings.HasPrefix(host, "tcp://") {
		return nil, fmt.Errorf("%s is %s, but only unix:// and tcp:// are supported", client.EnvOverrideHost, host)
	}
	return client.New(client.FromEnv)
}

func (e *engine) inspect(ctx context.Context, docker *client.Client, image string, limit time.Duration) (id string, size int64, err error) {
	silence := silenceError{limit}
	if e.silent.Load() {
		return "", 0, silence
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, silence)
	defer cancel()
	found, err := docker.ImageInspect(ctx, image)
	switch {
	case err == nil:
		return found.ID, found.Size, nil
	case errdefs.IsNotFound(err):
		return "", 0, errors.New("no such image")
	case errors.Is(context.Cause(ctx), silence):
		e.silent.Store(true)
	}
	return "", 0, causeOf(ctx, err)
}
