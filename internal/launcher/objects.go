package launcher

import (
	"context"
	"errors"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/seatrial/seatrial/internal/history"
)

const fieldManager = "seatrial"

var creation = metav1.CreateOptions{FieldManager: fieldManager}

// ownMeta marks an object as the harness's and as this run's, with which it is purged.
func (l *Launcher) ownMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: l.withOwnLabels(nil)}
}

func (l *Launcher) withOwnLabels(written map[string]string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, written)
	labels[history.HarnessLabel], labels[history.RunLabel] = "true", l.options.Namespace
	labels[launchLabel] = l.launchName()
	return labels
}

var errNotInEffect = errors.New("the API server has not put it into effect")

// awaitEffect waits for the API server to act on what it has stored. Its
// authorizer and admission read from caches, and give no sign when those change.
func awaitEffect(ctx context.Context, inEffect func(context.Context) (bool, error)) error {
	const poll, limit = 2 * time.Millisecond, 30 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errNotInEffect)
	defer cancel()
	err := wait.PollUntilContextCancel(ctx, poll, true, inEffect)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
