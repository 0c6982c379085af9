package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/api/types/system"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"

	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/sim"
)

// answerLimit bounds each request to the engine, but for those that pull an image.
const answerLimit = 30 * time.Second

// MySQL returns the runtime, for [sim.Options]. It looks for an engine when the
// first MySQL pod starts, as testcontainers does, except that an engine named in
// DOCKER_HOST must answer: no other is tried in its place.
func MySQL() *sim.MySQLRuntime {
	e := newEngine()
	return runner.NewMySQLRuntime("container", e.await, e)
}

// engine is the Docker engine, once it has been looked for.
type engine struct {
	search sync.Once
	// searched is closed once provider or err is set.
	searched chan struct{}
	provider *testcontainers.DockerProvider
	err      error
}

func newEngine() *engine { return &engine{searched: make(chan struct{})} }

// await says why containers cannot be used, if they cannot.
func (e *engine) await(ctx context.Context) error {
	// testcontainers' own search takes no context, so it may outlast the wait for it.
	e.search.Do(func() {
		go func() {
			defer close(e.searched)
			e.provider, e.err = findEngine()
		}()
	})
	ctx, cancel := context.WithTimeoutCause(ctx, answerLimit, errors.New("the Docker engine does not answer"))
	defer cancel()
	var err error
	select {
	case <-e.searched:
		err = e.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("MySQL cannot run in a container (--mysql local needs none): %w", err)
	}
	return nil
}

func findEngine() (provider *testcontainers.DockerProvider, err error) {
	// testcontainers panics at a bad setting, and at an engine that stops answering.
	defer func() {
		if cause := recover(); cause != nil {
			provider, err = nil, fmt.Errorf("testcontainers: %v", cause)
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), answerLimit)
	defer cancel()
	if host := os.Getenv(client.EnvOverrideHost); host != "" {
		if err := askNamedEngine(ctx); err != nil {
			return nil, fmt.Errorf("%s=%s: %w", client.EnvOverrideHost, host, err)
		}
	}
	provider, err = testcontainers.NewDockerProvider(testcontainers.WithLogger(log.NewNoopLogger()), testcontainers.WithDefaultBridgeNetwork(testcontainers.Bridge))
	if err != nil {
		return nil, fmt.Errorf("no Docker engine answers: %w", err)
	}
	defer provider.Close()
	return provider, ask(ctx, provider.Client())
}

// askNamedEngine comes first because testcontainers would go on to the default socket.
func askNamedEngine(ctx context.Context) error {
	named, err := client.New(client.FromEnv)
	if err != nil {
		return err
	}
	defer named.Close()
	return ask(ctx, named)
}

func ask(ctx context.Context, docker client.APIClient) error {
	answer, err := docker.Info(ctx, client.InfoOptions{})
	if err != nil {
		return fmt.Errorf("the Docker engine does not answer: %w", err)
	}
	hostname, err := os.Hostname()
	if err != nil {
		return err
	}
	return suits(answer.Info, hostname)
}

// suits refuses an engine whose containers would not share this process's
// loopback addresses, files and process IDs.
func suits(info system.Info, hostname string) error {
	switch {
	case info.OSType != "linux":
		return fmt.Errorf("the Docker engine runs %s containers, not Linux ones", info.OSType)
	case info.Name != hostname:
		return fmt.Errorf("the Docker engine (%s) runs on %q and this is %q, so its containers cannot share this machine's network", info.OperatingSystem, info.Name, hostname)
	case slices.ContainsFunc(info.SecurityOptions, func(option string) bool { return strings.Contains(option, "name=rootless") }):
		return errors.New("the Docker engine is rootless, so its containers cannot share this machine's network and users")
	}
	return nil
}
