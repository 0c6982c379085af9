package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
)

// snapshotter takes and deletes volume snapshots, for every driver.
type snapshotter struct {
	*runScope
	mirror *mirror
	// copyClaim copies a claim's volume to a new directory, as it is at one instant.
	copyClaim func(claim objectName, volume *corev1.PersistentVolume, to string) error
	pending   *queue[objectName]
	orphans   *queue[string]

	// The mirror's mu guards these.
	snapshots map[objectName]*volumeSnapshot
	contents  map[objectName]*snapshotContent
	classes   map[objectName]*snapshotClass
	// taken holds the copies that exist, by handle.
	taken map[string]contentStatus

	// reading is held for reading while a copy is being restored, and for writing while one is removed.
	reading sync.RWMutex
}

// unmet is what keeps a snapshot from being taken, or a claim from being filled, until some object changes.
type unmet struct{ error }

func unmetf(format string, args ...any) error { return unmet{fmt.Errorf(format, args...)} }

func newSnapshotter(t *Tenant) *snapshotter {
	s := &snapshotter{
		runScope: t.runScope, mirror: t.mirror, copyClaim: t.copyClaim, taken: map[string]contentStatus{},
		snapshots: map[objectName]*volumeSnapshot{}, contents: map[objectName]*snapshotContent{}, classes: map[objectName]*snapshotClass{},
	}
	s.pending, s.orphans = newQueue(t.mirror, s.syncSnapshot), newQueue(t.mirror, s.syncContent)
	return s
}

func (s *snapshotter) dirOf(handle string) string { return filepath.Join(s.dir, "snapshots", handle) }

// absorb takes in a change to one of the three kinds. The caller holds the mirror's mu.
func (s *snapshotter) absorb(change *history.Change) {
	// The CRDs may let through a field of the wrong type.
	malformed := func(err error) { s.note("%v", err) }
	switch change.Kind {
	case snapshotKind:
		store(malformed, s.snapshots, change)
	case classKind:
		store(malformed, s.classes, change)
	case contentKind:
		if old, content := store(malformed, s.contents, change); old != nil && content == nil && old.Spec.DeletionPolicy == deletePolicy {
			s.discard(old.Status.SnapshotHandle)
		}
	}
	for key, content := range s.contents {
		if s.isOrphan(content) {
			s.orphans.add(key.Name)
		}
	}
	s.retry()
}

// retry takes up the snapshots that are not ready. The caller holds the mirror's mu.
func (s *snapshotter) retry() {
	for key, snapshot := range s.snapshots {
		if !snapshot.Status.ReadyToUse {
			s.pending.add(key)
		}
	}
}

// discard removes a copy. The caller holds the mirror's mu.
func (s *snapshotter) discard(handle string) {
	if _, exists := s.taken[handle]; !exists {
		return
	}
	delete(s.taken, handle)
	s.goroutines.start(func() {
		s.reading.Lock()
		defer s.reading.Unlock()
		if err := proc.RemoveAll(s.dirOf(handle)); err != nil {
			s.note("remove the data of %s: %v", handle, err)
		}
	})
}

// isOrphan reports whether a content is to follow its snapshot, which has gone.
func (s *snapshotter) isOrphan(content *snapshotContent) bool {
	ref := content.Spec.Snapshot
	snapshot := s.snapshots[objectName{Namespace: ref.Namespace, Name: ref.Name}]
	return content.Spec.DeletionPolicy == deletePolicy && content.DeletionTimestamp == nil &&
		ref.UID != "" && s.owns(ref.Namespace) && (snapshot == nil || snapshot.UID != ref.UID)
}

func (s *snapshotter) syncContent(ctx context.Context, name string) error {
	if err := s.mirror.catchUp(ctx); err != nil {
		return err
	}
	s.mirror.mu.Lock()
	content := s.contents[objectName{Name: name}]
	orphan := content != nil && s.isOrphan(content)
	s.mirror.mu.Unlock()
	if !orphan {
		return nil
	}
	return s.node.objects.Resource(contentResource).Delete(ctx, name, *metav1.NewRVDeletionPrecondition(content.ResourceVersion))
}

// syncSnapshot makes a snapshot ready, or says in its status why it is not.
func (s *snapshotter) syncSnapshot(ctx context.Context, key objectName) error {
	if err := s.mirror.catchUp(ctx); err != nil {
		return err
	}
	s.mirror.mu.Lock()
	snapshot := s.snapshots[key]
	s.mirror.mu.Unlock()
	if snapshot == nil || snapshot.Status.ReadyToUse || snapshot.DeletionTimestamp != nil {
		return nil
	}
	provide := s.take
	if snapshot.Spec.Source.Content != "" {
		provide = s.adopt
	}
	content, copied, err := provide(ctx, snapshot)
	if err == nil {
		err = mergePatch(ctx, s.node.objects.Resource(contentResource), content, "status", copied, "status")
	}
	var status snapshotStatus
	switch {
	case err == nil:
		status = snapshotStatus{
			Content: content, ReadyToUse: true,
			CreationTime: new(metav1.NewTime(time.Unix(0, copied.CreationTime))), RestoreSize: resource.NewQuantity(copied.RestoreSize, resource.BinarySI),
		}
	case !errors.As(err, new(unmet)):
		return fmt.Errorf("take volumesnapshot/%s: %w", key.Name, err)
	case snapshot.Status.Error != nil && snapshot.Status.Error.Message == err.Error():
		return nil
	default:
		status.Error = &snapshotError{Message: err.Error(), Time: metav1.Now()}
	}
	patch, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   snapshotStatus    `json:"status"`
	}{metav1.ObjectMeta{ResourceVersion: snapshot.ResourceVersion}, status})
	if err == nil {
		_, err = s.node.objects.Resource(snapshotResource).Namespace(key.Namespace).Patch(ctx, key.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	return err
}

// mergePatch merges a value into one field at the top of an object.
func mergePatch[T any](ctx context.Context, objects dynamic.ResourceInterface, name, field string, value T, subresources ...string) error {
	patch, err := json.Marshal(map[string]T{field: value})
	if err == nil {
		_, err = objects.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}, subresources...)
	}
	return err
}

// classOf returns the class that a snapshot names, or else the default one, or else a nameless one. The caller holds the mirror's mu.
func (s *snapshotter) classOf(snapshot *volumeSnapshot) *snapshotClass {
	if snapshot.Spec.Class != "" {
		return s.classes[objectName{Name: snapshot.Spec.Class}]
	}
	chosen := &snapshotClass{Driver: csiDriver, DeletionPolicy: deletePolicy}
	for _, class := range s.classes {
		if class.Annotations[defaultSnapshotClass] == "true" && (chosen.Name == "" || class.Name < chosen.Name) {
			chosen = class
		}
	}
	return chosen
}

// take copies a snapshot's claim, and makes its content.
func (s *snapshotter) take(ctx context.Context, snapshot *volumeSnapshot) (name string, copied contentStatus, err error) {
	claim, handle := objectName{Namespace: snapshot.Namespace, Name: snapshot.Spec.Source.Claim}, "snapshot-"+string(snapshot.UID)
	s.mirror.mu.Lock()
	class, volume := s.classOf(snapshot), s.mirror.boundVolume(s.mirror.claims[claim])
	copied, done := s.taken[handle]
	s.mirror.mu.Unlock()
	switch {
	case claim.Name == "":
		return "", copied, unmetf("exactly one of persistentVolumeClaimName and volumeSnapshotContentName must be set")
	case class == nil:
		return "", copied, unmetf("volumesnapshotclass.%s %q not found", snapshotGroup, snapshot.Spec.Class)
	case volume == nil:
		return "", copied, unmetf("persistentvolumeclaim %q does not exist, or is not bound", claim.Name)
	case !done:
		if err := s.copyClaim(claim, volume, s.dirOf(handle)); err != nil {
			return "", copied, err
		}
		copied = contentStatus{SnapshotHandle: handle, CreationTime: time.Now().UnixNano(), ReadyToUse: true, RestoreSize: volume.Spec.Capacity.Storage().Value()}
		s.mirror.mu.Lock()
		s.taken[handle] = copied
		s.mirror.mu.Unlock()
	}

	content := snapshotContent{
		TypeMeta:   metav1.TypeMeta{APIVersion: snapshotVersion.String(), Kind: contentKind},
		ObjectMeta: metav1.ObjectMeta{Name: "snapcontent-" + string(snapshot.UID), Labels: map[string]string{history.RunLabel: s.tenancy.Namespace}},
	}
	content.Spec.DeletionPolicy, content.Spec.Driver, content.Spec.Class = class.DeletionPolicy, class.Driver, class.Name
	content.Spec.Source.VolumeHandle, content.Spec.Snapshot = volume.Name, snapshot.reference()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&content)
	if err == nil {
		_, err = s.node.objects.Resource(contentResource).Create(ctx, &unstructured.Unstructured{Object: fields}, metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) {
		err = nil
	}
	return content.Name, copied, err
}

func (v *volumeSnapshot) reference() corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: snapshotVersion.String(), Kind: snapshotKind, Namespace: v.Namespace, Name: v.Name, UID: v.UID}
}

// adopt binds a snapshot to a content that someone has made for it, from the handle of an earlier one.
func (s *snapshotter) adopt(ctx context.Context, snapshot *volumeSnapshot) (name string, copied contentStatus, err error) {
	name = snapshot.Spec.Source.Content
	s.mirror.mu.Lock()
	content := s.contents[objectName{Name: name}]
	if content != nil {
		copied = s.taken[cmp.Or(content.Spec.Source.SnapshotHandle, content.Status.SnapshotHandle)]
	}
	s.mirror.mu.Unlock()
	if content == nil {
		return name, copied, unmetf("volumesnapshotcontent.%s %q not found", snapshotGroup, name)
	}
	if ref := content.Spec.Snapshot; ref.Namespace != snapshot.Namespace || ref.Name != snapshot.Name || ref.UID != "" && ref.UID != snapshot.UID {
		return name, copied, unmetf("volumesnapshotcontent %q is for another snapshot", name)
	}
	if !copied.ReadyToUse {
		return name, copied, unmetf("this run has no snapshot with the handle %q", content.Spec.Source.SnapshotHandle)
	}
	spec := map[string]corev1.ObjectReference{"volumeSnapshotRef": snapshot.reference()}
	return name, copied, mergePatch(ctx, s.node.objects.Resource(contentResource), name, "spec", spec)
}
