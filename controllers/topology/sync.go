package topology

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/dispatch"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// cacheDelay is the pause after a conflict, in which the cache catches up.
const cacheDelay = 100 * time.Millisecond

// A syncer handles a cluster's item, and asks for it again for as long as the cluster exists.
type syncer struct {
	Options
	cache client.Reader
	api   client.Client
	read  func(ctx context.Context, to mysqld.Access) (*mysqld.Status, error)
}

// A member is a pod, and what its server said if it answered.
type member struct {
	pod    *corev1.Pod
	server *mysqld.Status
}

func (*syncer) Accepts(item dispatch.Item) bool { return item.GroupVersionKind == clusterKind }

func (s *syncer) Handle(ctx context.Context, item dispatch.Item) (time.Duration, error) {
	switch err := s.sync(ctx, types.NamespacedName{Namespace: item.Namespace, Name: item.Name}); {
	case errors.Is(err, errRemoved):
		return 0, nil
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return min(cacheDelay, s.interval), nil
	default:
		return s.interval, err
	}
}

var errRemoved = errors.New("the cluster has been removed")

func (s *syncer) sync(ctx context.Context, key types.NamespacedName) error {
	members, err := s.readMembers(ctx, key)
	if err != nil {
		return err
	}
	// The servers may have taken a while, so the cluster is read after them.
	cluster := &v1.MySQLCluster{}
	if err := s.cache.Get(ctx, key, cluster); apierrors.IsNotFound(err) || cluster.DeletionTimestamp != nil {
		return errRemoved
	} else if err != nil {
		return fmt.Errorf("read the cluster: %w", err)
	}

	var labelling error
	for _, m := range members {
		labelling = errors.Join(labelling, s.label(ctx, m))
	}
	next := cluster.DeepCopy()
	next.Status.Members = describe(next.Status.Members, members, s.maxLag)
	next.Status.Analysis = analyse(next, members)
	settleRecoveries(next, s.grace, time.Now())
	if !equality.Semantic.DeepEqual(next.Status, cluster.Status) {
		if err := s.api.Status().Patch(ctx, next, lockedPatch(cluster)); err != nil {
			return fmt.Errorf("write the status: %w", err)
		}
	}
	if _, asked := next.Annotations[v1.AnnotationAcknowledge]; asked {
		patch := lockedPatch(next.DeepCopy())
		delete(next.Annotations, v1.AnnotationAcknowledge)
		if err := s.api.Patch(ctx, next, patch); err != nil {
			return fmt.Errorf("remove %s: %w", v1.AnnotationAcknowledge, err)
		}
	}
	return labelling
}

// readMembers returns the cluster's pods in the order of their names.
func (s *syncer) readMembers(ctx context.Context, key types.NamespacedName) ([]member, error) {
	var pods corev1.PodList
	if err := s.cache.List(ctx, &pods, client.InNamespace(key.Namespace), client.MatchingLabels{v1.LabelCluster: key.Name}); err != nil {
		return nil, fmt.Errorf("list the pods: %w", err)
	}
	var members []member
	for i, pod := range pods.Items {
		if _, err := strconv.Atoi(strings.TrimPrefix(pod.Name, key.Name+"-")); err == nil {
			members = append(members, member{pod: &pods.Items[i]})
		}
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.pod.Name, b.pod.Name) })

	var secret, certificate corev1.Secret
	err := errors.Join(client.IgnoreNotFound(s.cache.Get(ctx, key, &secret)),
		client.IgnoreNotFound(s.cache.Get(ctx, types.NamespacedName{Namespace: key.Namespace, Name: key.Name + mysqld.CertificateSuffix}, &certificate)))
	if err != nil {
		return nil, fmt.Errorf("read the Secrets: %w", err)
	}
	// Without passwords nobody answers. The cluster's condition Reconciled says why.
	if keys, err := mysqld.ReadKeys(secret.Data, certificate.Data); err == nil {
		s.ask(ctx, members, keys)
	}
	return members, ctx.Err()
}

func (s *syncer) ask(ctx context.Context, members []member, keys mysqld.Keys) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	var asking sync.WaitGroup
	for i, m := range members {
		if !mysqld.Running(m.pod) {
			continue
		}
		asking.Go(func() {
			var err error
			if members[i].server, err = s.read(ctx, keys.To(m.pod)); err != nil {
				klog.FromContext(ctx).V(1).Info("A member does not answer", "member", m.pod.Name, "cause", err.Error())
			}
		})
	}
	asking.Wait()
}

func readServer(ctx context.Context, to mysqld.Access) (*mysqld.Status, error) {
	session, err := mysqld.Connect(ctx, to, mysqld.Monitor)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.Status(ctx)
}

// label takes a member that lags out of the replicas' Service, and puts one that does not back in.
func (s *syncer) label(ctx context.Context, m member) error {
	lagged := m.lagged(s.maxLag).Status
	readable := strconv.FormatBool(lagged == metav1.ConditionFalse)
	if lagged == metav1.ConditionUnknown || m.pod.Labels[v1.LabelReadable] == readable {
		return nil
	}
	next := m.pod.DeepCopy()
	next.Labels[v1.LabelReadable] = readable
	if err := s.api.Patch(ctx, next, lockedPatch(m.pod)); err != nil {
		return fmt.Errorf("label pod %s: %w", next.Name, err)
	}
	return nil
}

func lockedPatch(read client.Object) client.Patch {
	return client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{})
}
