package launcher

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// annotatedLock is a ConfigMap or an Endpoints, in an annotation of which older clients hold their election.
type annotatedLock struct{ resource, namespace, name string }

// annotatedLocks gives the objects that may be such locks, with the revision of the replica's last write to
// each. A client reads its lock from the API server before it writes it, which it seldom does with other objects.
func (r *replica) annotatedLocks() map[annotatedLock]int64 {
	read, written := map[annotatedLock]bool{}, map[annotatedLock]int64{}
	for _, entry := range r.options.History.Entries() {
		request := entry.Request
		if request == nil || request.Party != r.party || request.Group != "" || request.Resource != "configmaps" && request.Resource != "endpoints" {
			continue
		}
		lock := annotatedLock{request.Resource, request.Namespace, request.Name}
		if request.Verb == "get" {
			read[lock] = true
		} else if read[lock] && request.Revision != 0 {
			written[lock] = max(written[lock], request.Revision)
		}
	}
	return written
}

// expireAnnotatedLocks is expireLeases for those. A client that holds both kinds waits unless both are free.
func (r *replica) expireAnnotatedLocks(ctx context.Context) {
	for lock, revision := range r.annotatedLocks() {
		err := r.expireAnnotatedLock(ctx, lock, strconv.FormatInt(revision, 10))
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && r.ctx.Err() == nil {
			r.note("its lock in %s/%s could not be expired: %v", lock.resource, lock.name, err)
		}
	}
}

// expireAnnotatedLock ends in a conflict if someone else has written the lock since that version.
func (r *replica) expireAnnotatedLock(ctx context.Context, lock annotatedLock, version string) error {
	const annotation = resourcelock.LeaderElectionRecordAnnotationKey
	client := r.client.CoreV1().RESTClient()
	text, err := client.Get().Namespace(lock.namespace).Resource(lock.resource).Name(lock.name).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err != nil {
		return err
	}
	var object metav1.PartialObjectMetadata
	if err := json.Unmarshal(text, &object); err != nil || object.Annotations[annotation] == "" {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%q}}}`, version, annotation, `{"holderIdentity":"","leaseDurationSeconds":1}`)
	return client.Patch(types.MergePatchType).Namespace(lock.namespace).Resource(lock.resource).Name(lock.name).
		Param("fieldManager", fieldManager).Body(patch).Do(ctx).Error()
}
