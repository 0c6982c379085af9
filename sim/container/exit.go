package container

import (
	"context"
	"errors"
	"fmt"
	"time"

	docker "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// pendingExit is the engine's two answers to come about a container's end. One
// would do for Docker, but podman reports every removal with the code 0.
type pendingExit struct {
	exit, removal client.ContainerWaitResult
	cancel        context.CancelFunc
}

// expectExit must come before the container starts, and be followed by await.
func expectExit(ctx context.Context, engine client.APIClient, id string) pendingExit {
	ctx, cancel := context.WithCancel(ctx)
	return pendingExit{
		exit:    engine.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: docker.WaitConditionNextExit}),
		removal: engine.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: docker.WaitConditionRemoved}),
		cancel:  cancel,
	}
}

// await returns the exit code once the container has been removed.
func (p pendingExit) await() (int, error) {
	defer p.cancel()
	// A removal that the engine says has failed is left to the one that follows every exit.
	_, lost := receive(p.removal)
	if lost != nil {
		p.cancel()
	}
	overdue := time.AfterFunc(answerLimit, p.cancel)
	exit, err := receive(p.exit)
	switch inTime := overdue.Stop(); {
	case lost != nil:
		return 0, lost
	case err != nil && !inTime:
		return 0, errors.New("it has removed the container and gives no exit code")
	case err != nil:
		return 0, err
	case exit.Error != nil && exit.Error.Message != "":
		return 0, fmt.Errorf("it gives no exit code: %s", exit.Error.Message)
	}
	return int(exit.StatusCode), nil
}

func receive(wait client.ContainerWaitResult) (docker.WaitResponse, error) {
	select {
	case response := <-wait.Result:
		return response, nil
	case err := <-wait.Error:
		return docker.WaitResponse{}, err
	}
}
