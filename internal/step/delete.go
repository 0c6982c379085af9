package step

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runDelete(ctx context.Context, env *Env, s *Step, action *scenario.Delete) error {
	objects, client, err := env.Writer.writable(action.Ref)
	if err != nil {
		return err
	}
	if err := env.Objects.bind(action.Binding, objects); err != nil {
		return err
	}
	options := metav1.DeleteOptions{PropagationPolicy: new(propagation[action.Cascade])}
	if action.Grace != nil {
		options.GracePeriodSeconds = new(int64(math.Ceil(action.Grace.Seconds())))
	}
	within := env.Objects.within(action.Within)
	remaining := map[string]history.Key{}
	for _, object := range objects {
		remaining[object.UID] = object.Key
		err := env.Writer.write(ctx, object.Key, action.Rejected, within, func(ctx context.Context) error {
			err := client.Delete(ctx, object.Name, options)
			if err == nil {
				s.Wrote.Deletions = append(s.Wrote.Deletions, object.UID)
			}
			// Deleting one of the chosen may well have taken the next with it.
			if !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if !action.Wait || action.Rejected != nil {
		return nil
	}
	err = env.Objects.follow(ctx, env.Objects.view, within, func(entry history.Entry) (bool, error) {
		if entry.Change != nil && entry.Change.Type == history.Deleted {
			delete(remaining, entry.Change.UID)
		}
		return len(remaining) == 0, nil
	})
	if !errors.Is(err, errExpired) {
		return err
	}
	var details []string
	for _, key := range remaining {
		details = append(details, key.String()+": "+check.Presence(env.Objects.view.state.Get(key)))
	}
	slices.Sort(details)
	return violated(fmt.Sprintf("not gone within %s", within), details...)
}

var propagation = map[string]metav1.DeletionPropagation{
	"background": metav1.DeletePropagationBackground,
	"foreground": metav1.DeletePropagationForeground,
	"orphan":     metav1.DeletePropagationOrphan,
}
