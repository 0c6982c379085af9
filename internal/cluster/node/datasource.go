package node

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/runtime/disk"
)

// seedDir holds the data that a claim is to begin with, until it has a volume.
func (s *runScope) seedDir(claim *corev1.PersistentVolumeClaim) string {
	return filepath.Join(s.dir, "volumes", "seed-"+string(claim.UID))
}

// plantSeed moves that data, if there is any, into the volume.
func (s *runScope) plantSeed(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) error {
	if _, err := os.Stat(s.seedDir(claim)); claim.Spec.DataSource == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.Rename(s.seedDir(claim), s.volumeDir(volume))
}

// seed copies the snapshot or the claim that is a claim's dataSource. A source of any other kind gives no data.
func (s *snapshotter) seed(claim *corev1.PersistentVolumeClaim) error {
	source := claim.Spec.DataSource
	if source == nil {
		return nil
	}
	if _, err := os.Stat(s.seedDir(claim)); err == nil {
		return nil
	}
	key, requested := objectName{Namespace: claim.Namespace, Name: source.Name}, claim.Spec.Resources.Requests.Storage().Value()
	tooSmall := func(size int64) error {
		return unmetf("requested volume size %d is less than the size %d of the source %s", requested, size, source.Name)
	}
	switch group := ptr.Deref(source.APIGroup, ""); {
	case group == "" && source.Kind == "PersistentVolumeClaim":
		s.mirror.mu.Lock()
		volume := s.mirror.boundVolume(s.mirror.claims[key])
		s.mirror.mu.Unlock()
		if volume == nil {
			return unmetf("the source, persistentvolumeclaim %q, does not exist or is not bound", source.Name)
		}
		if size := volume.Spec.Capacity.Storage().Value(); requested < size {
			return tooSmall(size)
		}
		return s.copyClaim(key, volume, s.seedDir(claim))
	case group == snapshotGroup && source.Kind == snapshotKind:
		s.reading.RLock()
		defer s.reading.RUnlock()
		copied := s.copyBehind(key)
		if !copied.ReadyToUse {
			return unmetf("the source, volumesnapshot %q, does not exist or is not ready", source.Name)
		}
		if requested < copied.RestoreSize {
			return tooSmall(copied.RestoreSize)
		}
		return disk.Copy(s.ctx, s.dirOf(copied.SnapshotHandle), s.seedDir(claim))
	}
	return nil
}

// copyBehind returns the copy that a snapshot stands for; one that is not ready if there is none.
func (s *snapshotter) copyBehind(key objectName) contentStatus {
	s.mirror.mu.Lock()
	defer s.mirror.mu.Unlock()
	if snapshot := s.snapshots[key]; snapshot != nil && snapshot.Status.ReadyToUse {
		if content := s.contents[objectName{Name: snapshot.Status.Content}]; content != nil {
			return s.taken[content.Status.SnapshotHandle]
		}
	}
	return contentStatus{}
}

// copyClaim stops the claim's pods meanwhile, so that the copy is one that a crash could have left.
func (t *Tenant) copyClaim(claim objectName, volume *corev1.PersistentVolume, to string) error {
	var pods []string
	t.mirror.mu.Lock()
	for key, w := range t.kubelet.workers {
		if slices.Contains(claimsOf(w.object.Load()), claim) {
			pods = append(pods, t.localName(key))
		}
	}
	t.mirror.mu.Unlock()
	// Two copies that took their pods in different orders could wait for each other.
	slices.Sort(pods)
	return t.whilePaused(pods, func() error { return disk.Copy(t.ctx, t.volumeDir(volume), to) })
}

// whilePaused keeps the pods' workers too, so that no container starts.
func (t *Tenant) whilePaused(pods []string, work func() error) error {
	if len(pods) == 0 {
		return work()
	}
	var paused atomic.Bool
	outcome := make(chan error, 1)
	err := t.inject(t.ctx, pods[0], func(w *worker) error {
		paused.Store(true)
		for _, c := range w.containers.all {
			if i := c.running; i != nil && i.stub == nil && !i.frozen {
				w.containers.check(c, "pause", i.Freeze())
				defer func() { w.containers.check(c, "resume", i.Resume()) }()
			}
		}
		outcome <- t.whilePaused(pods[1:], work)
		return nil
	})
	switch {
	case paused.Load():
		return <-outcome
	case errors.Is(err, ErrNotRunning):
		return t.whilePaused(pods[1:], work)
	}
	return err
}
