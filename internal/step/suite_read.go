package step

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/suite"
)

// subject is a document of a Chainsaw or KUTTL test, with the place of its objects.
type subject struct {
	suite.Document
	// key has no name if the document's labels choose the objects.
	key      history.Key
	resource dynamic.ResourceInterface
}

// subjectOf puts a document in the given namespace, unless it names one or its kind has none.
func (e *Env) subjectOf(document suite.Document, namespace string) (subject, error) {
	kind := document.GroupVersionKind()
	resource, namespaced, err := e.Objects.kinds.Resource(kind)
	if err != nil {
		return subject{}, document.Node.Position.Errorf("%w", err)
	}
	key := history.Key{Group: kind.Group, Kind: kind.Kind, Name: document.GetName()}
	if namespaced {
		if key.Namespace = document.GetNamespace(); key.Namespace == "" {
			key.Namespace = namespace
		}
	}
	return subject{Document: document, key: key, resource: e.Writer.client.Resource(resource).Namespace(key.Namespace)}, nil
}

// named is the subject that is just one of the objects of s.
func (s subject) named(name string) subject {
	s.key.Name = name
	return s
}

// lookup reads objects for one judgement, and notes what that depends on.
type lookup struct {
	objects *Objects
	kinds   map[schema.GroupKind]bool
	// costly has the judgement made again only after a pause, and not at each change.
	costly bool
}

func (o *Objects) lookup() *lookup { return &lookup{objects: o, kinds: map[schema.GroupKind]bool{}} }

// find returns the objects of a subject, which the caller must not modify. They
// come from the history where that has them as the API server would give them.
func (l *lookup) find(ctx context.Context, s subject) ([]unstructured.Unstructured, error) {
	selector := labels.SelectorFromSet(s.GetLabels())
	if found, complete, err := l.recorded(s, selector); complete || err != nil {
		return found, err
	}
	if s.key.Name == "" {
		list, err := s.resource.List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
		if err != nil {
			return nil, err
		}
		return list.Items, nil
	}
	object, err := s.resource.Get(ctx, s.key.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return []unstructured.Unstructured{*object}, nil
}

func (l *lookup) recorded(s subject, selector labels.Selector) (found []unstructured.Unstructured, complete bool, err error) {
	l.kinds[s.key.GroupKind()] = true
	// The history has all of the run's own namespace, and its events in the core group.
	if s.key.Namespace != l.objects.namespace || s.key.Group == "events.k8s.io" || s.key.Group == "metrics.k8s.io" {
		return nil, false, nil
	}
	for _, object := range l.objects.view.state.All(s.key.GroupKind(), s.key.Namespace) {
		if object.Name != s.key.Name && (s.key.Name != "" || !selector.Matches(labels.Set(object.Labels))) {
			continue
		}
		content, err := object.Content()
		if err != nil || content["apiVersion"] != s.GetAPIVersion() {
			return nil, false, err
		}
		found = append(found, unstructured.Unstructured{Object: content})
	}
	return found, true, nil
}

// A judgement may depend on the time, or on what the history lacks, so it is also made again after these pauses.
const (
	rejudgeAfter = 250 * time.Millisecond
	// costlyPause is KUTTL's own between rounds.
	costlyPause = time.Second
)

// eventually returns once judge finds nothing unmet. It asks at every revision that changes what judge has read.
func (o *Objects) eventually(ctx context.Context, within time.Duration, judge func(*lookup) (unmet []string, err error)) error {
	deadline := time.Now().Add(within)
	for last := within == 0; ; {
		read := o.lookup()
		unmet, err := judge(read)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case isUnanswered(err):
			unmet, read.costly = []string{err.Error()}, true
		case err != nil || len(unmet) == 0:
			return err
		}
		if last {
			o.AwaitRequests(ctx)
			return violated(fmt.Sprintf("not met within %s", within), unmet...)
		}
		if err := o.awaitChange(ctx, read, time.Until(deadline)); err != nil {
			return err
		}
		if last = time.Now().After(deadline); last {
			if _, err := o.CatchUp(ctx); err != nil {
				return err
			}
		}
	}
}

// isUnanswered is true of a read that met a fault, such as a conversion webhook that is down.
func isUnanswered(err error) bool {
	_, unsent := errors.AsType[*url.Error](err)
	return unsent || apierrors.IsServiceUnavailable(err) || err != nil && webhookFailure.MatchString(err.Error())
}

// awaitChange moves the view on to the next change that bears on what was read, or until a pause is over.
func (o *Objects) awaitChange(ctx context.Context, read *lookup, atMost time.Duration) error {
	pause := rejudgeAfter
	if read.costly {
		pause = costlyPause
	}
	timer := time.NewTimer(min(pause, atMost))
	defer timer.Stop()
	for {
		changed, grown, _ := o.view.advance(func(entry history.Entry) (bool, error) {
			return !read.costly && entry.Change != nil && read.kinds[entry.Change.GroupKind()], nil
		})
		if changed {
			return nil
		}
		select {
		case <-grown:
		case <-timer.C:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// matcher says where an object falls short of a subject's document.
type matcher func(object map[string]any) (mismatches []string, err error)

// unmetBy judges an assertion of either tool: that one of a subject's objects matches it or, if unwanted, that none does.
func (l *lookup) unmetBy(ctx context.Context, s subject, unwanted bool, match matcher) (unmet []string, err error) {
	const mostObjects = 5
	objects, err := l.find(ctx, s)
	if err != nil {
		return nil, err
	}
	at := fmt.Sprintf("%s:%d", s.Node.Position.File, s.Node.Position.Line)
	if len(objects) == 0 && !unwanted {
		return []string{fmt.Sprintf("%s: there is no %s", at, s.Document)}, nil
	}
	for i, object := range objects {
		key := s.named(object.GetName()).key
		switch mismatches, err := match(object.Object); {
		case err != nil:
			return nil, err
		case unwanted && len(mismatches) == 0:
			unmet = append(unmet, fmt.Sprintf("%s: %s matches, and must not", at, key))
		case unwanted:
		case len(mismatches) == 0:
			return nil, nil
		case i < mostObjects:
			for _, mismatch := range mismatches {
				unmet = append(unmet, fmt.Sprintf("%s: %s: %s", at, key, mismatch))
			}
		}
	}
	return unmet, nil
}
