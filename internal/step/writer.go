package step

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

const fieldManager = "seatrial"

// Writer sends a scenario's own writes, with every right and past every API fault.
type Writer struct {
	client  dynamic.Interface
	objects *Objects
	faults  *Ledger
}

func (w *Writer) needIsolation(key history.Key) error {
	if w.objects.isolated {
		return nil
	}
	return invalidf("%s has no namespace, and this run shares its control plane; set `isolation: cluster`", key)
}

// writable returns the objects that a reference chooses, and a client for them.
func (w *Writer) writable(ref scenario.Ref) ([]*check.Object, dynamic.ResourceInterface, error) {
	objects, err := w.objects.choose(ref)
	if err != nil {
		return nil, nil, err
	}
	kind, err := w.objects.kinds.Resolve(ref.Kind)
	if err == nil && !kind.Namespaced {
		err = w.needIsolation(objects[0].Key)
	}
	return objects, w.client.Resource(kind.GroupVersion().WithResource(kind.Resource)).Namespace(objects[0].Namespace), err
}

// wrote binds the results of a step's writes, and makes the first the point from which
// `changed` counts: a controller may have answered it before the last was sent.
func (w *Writer) wrote(s *Step, binding scenario.Binding, results []*unstructured.Unstructured) error {
	var own []int64
	objects := make([]*check.Object, len(results))
	for i, result := range results {
		revision, _ := strconv.ParseInt(result.GetResourceVersion(), 10, 64)
		if revision > s.revision {
			own = append(own, revision)
		}
		encoded, err := result.MarshalJSON()
		if err != nil {
			return err
		}
		objects[i] = &check.Object{Change: &history.Change{Revision: revision, Key: history.Key{Name: result.GetName()}, Object: encoded}}
	}
	s.Wrote.Revisions = own
	first := s.revision
	if len(own) > 0 {
		first = own[0]
	}
	if err := w.objects.disturb(first, own...); err != nil {
		return err
	}
	return w.objects.bind(binding, objects)
}

// write sends one of the scenario's own writes and judges the answer. After a
// fault, one that could not reach a webhook or the API server is sent again.
func (w *Writer) write(ctx context.Context, key history.Key, rejected *regexp.Regexp, within time.Duration, send func(context.Context) error) error {
	var answer error
	err := poll(ctx, within, func(ctx context.Context) (bool, error) {
		err := w.objects.installed.between(func() error { return send(ctx) })
		if err != nil && ctx.Err() != nil {
			return false, err
		}
		answer = err
		wanted := err != nil && rejected != nil && rejected.MatchString(err.Error())
		return wanted || !isUnreachable(err) || w.faults.isEmpty(), nil
	})
	switch {
	case errors.Is(err, errExpired) && answer != nil:
		return violated(fmt.Sprintf("%s was not accepted within %s", key, within), answer.Error())
	case errors.Is(err, errExpired):
		return violated(fmt.Sprintf("the write of %s got no answer within %s", key, within))
	case err != nil:
		return err
	}
	var status apierrors.APIStatus
	if answer != nil && !errors.As(answer, &status) {
		return fmt.Errorf("write %s: %w", key, answer)
	}
	if answer != nil && rejected == nil && unknownFieldMessage.MatchString(answer.Error()) {
		return invalidf("%w", &unknownField{key: key, cause: answer})
	}
	return judgeRejection(key.String(), answer, rejected)
}

// judgeRejection compares the answer to a write or a statement with `rejected`.
func judgeRejection(subject string, answer error, rejected *regexp.Regexp) error {
	switch {
	case answer == nil && rejected != nil:
		return violated(fmt.Sprintf("%s was accepted; want it rejected with /%s/", subject, rejected))
	case answer != nil && rejected == nil:
		return violated(subject+" was rejected", answer.Error())
	case answer != nil && !rejected.MatchString(answer.Error()):
		return violated(subject+" was rejected for another reason", fmt.Sprintf("want /%s/", rejected), "got "+answer.Error())
	}
	return nil
}

var (
	webhookFailure      = regexp.MustCompile(`failed calling webhook|conversion webhook for .* failed`)
	unknownFieldMessage = regexp.MustCompile(`failed to create typed patch object|strict decoding error`)
)

func isUnreachable(err error) bool {
	var status apierrors.APIStatus
	return err != nil && (!errors.As(err, &status) || apierrors.IsServiceUnavailable(err) || webhookFailure.MatchString(err.Error()))
}

// unknownField is a write that does not fit its kind's schema, which is the scenario's own mistake.
type unknownField struct {
	key   history.Key
	cause error
}

func (e *unknownField) Error() string {
	return fmt.Sprintf("%s does not fit its schema: %v", e.key, e.cause)
}
