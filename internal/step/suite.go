package step

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/kyverno/chainsaw/pkg/apis"
	chainsawclient "github.com/kyverno/chainsaw/pkg/client"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
)

// suiteTest is the state of a Chainsaw or KUTTL test.
type suiteTest struct {
	// results are the writes of the step that is running.
	results []*unstructured.Unstructured
	// kubeconfig is that of its commands, once one has run.
	kubeconfig string

	// created is what a KUTTL test has created.
	created []subject

	// bindings, steps and client are Chainsaw's.
	bindings apis.Bindings
	steps    map[int]*chainsawStep
	client   func() (chainsawclient.Client, error)
}

// suiteShell gives a test's commands what both tools do: the namespace in a variable,
// and a kubeconfig that names none. Only a run that has the cluster to itself can use another.
func (e *Env) suiteShell(namespace string) (Shell, map[string]string, error) {
	shell, err := e.Shell()
	if err != nil {
		return Shell{}, nil, err
	}
	if e.test.kubeconfig == "" {
		config, err := clientcmd.LoadFromFile(shell.Kubeconfig)
		if err != nil {
			return Shell{}, nil, err
		}
		if e.Objects.isolated {
			config.Contexts[config.CurrentContext].Namespace = ""
		}
		path := filepath.Join(shell.Scratch, "kubeconfig-test")
		if err := clientcmd.WriteToFile(*config, path); err != nil {
			return Shell{}, nil, err
		}
		e.test.kubeconfig = path
	}
	return shell, map[string]string{"NAMESPACE": namespace, "KUBECONFIG": e.test.kubeconfig}, nil
}

func (e *Env) startSuiteCommand(ctx context.Context, shell Shell, words []string, dir string, variables map[string]string) (*startedCommand, error) {
	spec := proc.Spec{Path: words[0], Args: words[1:], Dir: dir}
	for name, value := range variables {
		spec.Env = append(spec.Env, name+"="+value)
	}
	return e.startCommand(ctx, shell, spec)
}

// failure waits for a command, and says how it failed, in the words of Go's os/exec; "" if it did not.
func (c *startedCommand) failure(ctx context.Context, within time.Duration) (how string, expired bool, err error) {
	switch code, err := c.wait(ctx, within); {
	case errors.Is(err, errExpired):
		return "signal: killed", true, nil
	case err != nil || code == 0:
		return "", false, err
	default:
		return fmt.Sprintf("exit status %d", code), false, nil
	}
}

// failed is the violation of a command that failed as failure has said.
func (c *startedCommand) failed(how string, expired bool, within time.Duration) error {
	if expired {
		how = fmt.Sprintf("did not end within %s", within)
	}
	return violated(how, c.end()...)
}

// afterFailure runs what a test does once it has failed. That changes nothing of the verdict, so its errors go to the log.
func (e *Env) afterFailure(ctx context.Context, failure error, handlers ...func() error) {
	violation, failed := errors.AsType[*check.Violation](failure)
	if !failed || len(handlers) == 0 {
		return
	}
	violation.Seq = len(e.Objects.history.Entries()) - 1
	log := e.Logs.Writer(history.Commands.String())
	defer log.Flush()
	for _, handle := range handlers {
		if _, err := e.Objects.CatchUp(ctx); err != nil {
			return
		}
		if err := handle(); err != nil {
			fmt.Fprintln(log, "after the failure:", err)
		}
	}
}
