package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	securejoin "github.com/cyphar/filepath-securejoin"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/host/proc"
	ociruntime "github.com/seatrial/seatrial/internal/runtime/container"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/runtime/projection"
)

const (
	rootCAName = "kube-root-ca.crt"
	// tokenLifetime outlasts any run, so that no token needs renewing.
	tokenLifetime = 24 * time.Hour
)

// errNoToken is the one failure to start that may pass: the API server may be away.
var errNoToken = errors.New("failed to fetch token")

// podFiles is what a pod has on disk: nothing, unless a container has a process.
type podFiles struct {
	dir string
	// claims gives the directory behind each volume that is a claim.
	claims map[string]string
	// projected holds what each volume that shows API objects has in it.
	projected map[string]projection.Files
	// tokens are by audience.
	tokens map[string]string
	// grouped holds the volumes that have been given to the pod's fsGroup.
	grouped map[string]bool
}

func (w *worker) podPath(elements ...string) string {
	if w.files.dir == "" {
		w.files.dir = filepath.Join(w.tenant.dir, "p"+strconv.FormatInt(w.tenant.podDirectories.Add(1), 10))
		w.files.projected, w.files.tokens, w.files.grouped = map[string]projection.Files{}, map[string]string{}, map[string]bool{}
	}
	return filepath.Join(w.files.dir, filepath.Join(elements...))
}

// read looks an object up, and has the worker woken when the answer may have changed.
func read[T any](w *worker, objects map[objectName]*T, key objectName) *T {
	t := w.tenant
	t.mu.Lock()
	defer t.mu.Unlock()
	t.readers[w] = struct{}{}
	return objects[key]
}

func (w *worker) sources() projection.Sources {
	t, pod := w.tenant, *w.pod
	pod.Status.PodIP, pod.Status.HostIP = w.address.String(), hostIP
	sources := projection.Sources{
		Pod: &pod,
		ConfigMap: func(name string) *corev1.ConfigMap {
			if name == rootCAName {
				return w.rootCA()
			}
			return read(w, t.mirror.configMaps, objectName{Namespace: pod.Namespace, Name: name})
		},
		Secret: func(name string) *corev1.Secret {
			return read(w, t.mirror.secrets, objectName{Namespace: pod.Namespace, Name: name})
		},
		Token: w.token,
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if node := t.cluster.Node(pod.Spec.NodeName); node != nil {
		sources.Allocatable = node.Status.Allocatable
	}
	return sources
}

// rootCA stands in for the ConfigMap that every service account's volume refers to,
// so that no pod waits for that to be published. It vouches for the pod's proxy too.
func (w *worker) rootCA() *corev1.ConfigMap {
	authorities := w.tenant.node.rootCA
	if w.api != nil {
		authorities += string(w.api.Authority)
	}
	return &corev1.ConfigMap{Data: map[string]string{"ca.crt": authorities}}
}

func (w *worker) token(wanted *corev1.ServiceAccountTokenProjection) (string, error) {
	if token, ok := w.files.tokens[wanted.Audience]; ok {
		return token, nil
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: ptr.To(int64(tokenLifetime.Seconds())),
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: w.pod.Name, UID: w.pod.UID},
	}}
	if wanted.Audience != "" {
		request.Spec.Audiences = []string{wanted.Audience}
	}
	ctx, cancel := context.WithTimeout(w.ctx, writeTimeout)
	defer cancel()
	reply, err := w.tenant.client.CoreV1().ServiceAccounts(w.key.Namespace).CreateToken(ctx, w.pod.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNoToken, err)
	}
	w.files.tokens[wanted.Audience] = reply.Status.Token
	if w.api != nil && wanted.Audience == "" {
		w.api.Admit(reply.Status.Token)
	}
	return reply.Status.Token, nil
}

// mountVolumes reports whether the pod's volumes are there, and gives it its
// address once they are. From then on it keeps their content current.
func (w *worker) mountVolumes() bool {
	if w.address.IsValid() {
		w.refreshVolumes()
		return true
	}
	if err := w.findVolumes(); err != nil {
		if err.Error() != w.obstacle {
			w.obstacle = err.Error()
			w.tenant.warnings.add(warning{referenceTo("Pod", w.pod), "kubelet", "FailedMount", w.obstacle})
		}
		return false
	}
	host, err := w.tenant.tenancy.Fabric.Attach(w.party, w.pod)
	if err != nil {
		w.tenant.fail(fmt.Errorf("give %s an address: %w", w.party, err))
		return false
	}
	w.mu.Lock()
	w.host = host
	w.mu.Unlock()
	w.address, w.obstacle, w.releases = host.Address(), "", append(w.releases, host.Close)
	return true
}

// findVolumes passes over the volumes that no container uses, as a kubelet does.
func (w *worker) findVolumes() error {
	used := map[string]bool{}
	for _, c := range w.containers {
		for _, mount := range w.spec(c).VolumeMounts {
			used[mount.Name] = true
		}
	}
	sources := w.sources()
	sources.Token = func(*corev1.ServiceAccountTokenProjection) (string, error) { return "", nil }
	w.files.claims = map[string]string{}
	for i := range w.pod.Spec.Volumes {
		volume := &w.pod.Spec.Volumes[i]
		if !used[volume.Name] {
			continue
		}
		_, err := sources.Files(volume)
		if claim, ok := claimOf(w.pod, volume); ok {
			w.files.claims[volume.Name], err = w.claimDir(claim)
		}
		if err != nil {
			return fmt.Errorf("MountVolume.SetUp failed for volume %q : %w", volume.Name, err)
		}
	}
	return nil
}

func (w *worker) claimDir(key objectName) (string, error) {
	t := w.tenant
	claim := read(w, t.mirror.claims, key)
	if claim == nil {
		return "", fmt.Errorf("persistentvolumeclaims %q not found", key.Name)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	volume := t.mirror.boundVolume(claim)
	if volume == nil {
		return "", errors.New("PVC is not bound")
	}
	return t.volumeDir(volume), nil
}

// refreshVolumes leaves a volume as it was if its source has gone.
func (w *worker) refreshVolumes() {
	for i := range w.pod.Spec.Volumes {
		volume := &w.pod.Spec.Volumes[i]
		if w.files.projected[volume.Name] == nil {
			continue
		}
		if files, err := w.sources().Files(volume); err == nil {
			if err := w.project(volume.Name, files); err != nil {
				w.tenant.fail(fmt.Errorf("update volume %s of %s: %w", volume.Name, w.party, err))
			}
		}
	}
}

func (w *worker) project(volume string, files projection.Files) error {
	if before := w.files.projected[volume]; before != nil && maps.Equal(before, files) {
		return nil
	}
	w.files.projected[volume] = files
	return files.Publish(w.podPath("volumes", volume), func(dir string) error { return w.applyFSGroup(dir, true) })
}

// applyFSGroup concerns only the runtime `container`: the others run as the owner of every volume.
func (w *worker) applyFSGroup(dir string, readOnly bool) error {
	if !w.runs(podrule.Container) {
		return nil
	}
	return ociruntime.ApplyFSGroup(w.host, w.pod.Spec.SecurityContext, dir, readOnly)
}

// dataDir is the directory of a volume that containers write to. A hostPath is
// private to the run and the machine: a pod never gets the host's own files.
func (w *worker) dataDir(volume *corev1.Volume) string {
	if dir, ok := w.files.claims[volume.Name]; ok {
		return dir
	}
	if volume.HostPath != nil {
		return filepath.Join(w.tenant.dir, "hosts", w.pod.Spec.NodeName, filepath.Clean("/"+volume.HostPath.Path))
	}
	return w.podPath("volumes", volume.Name)
}

// mounts puts a container's volumes on disk.
func (w *worker) mounts(spec *corev1.Container, env projection.Environment) ([]cri.Mount, error) {
	var mounts []cri.Mount
	for n, mount := range spec.VolumeMounts {
		i := slices.IndexFunc(w.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		// At most one of the two is set.
		subPath := mount.SubPath + env.Expand(mount.SubPathExpr)
		if subPath != "" && !filepath.IsLocal(subPath) {
			return nil, fmt.Errorf("the subPath %q leaves volume %s", subPath, mount.Name)
		}
		made, err := w.mount(&w.pod.Spec.Volumes[i], subPath, fmt.Sprintf("%s.%d", spec.Name, n))
		if err != nil {
			return nil, fmt.Errorf("set up volume %s: %w", mount.Name, err)
		}
		made.Path, made.ReadOnly = mount.MountPath, made.ReadOnly || mount.ReadOnly
		mounts = append(mounts, made)
	}
	return mounts, nil
}

// mount gives the host's side of one mount, which id tells from the pod's others.
func (w *worker) mount(volume *corev1.Volume, subPath, id string) (cri.Mount, error) {
	files := w.files.projected[volume.Name]
	if files == nil {
		var err error
		if files, err = w.sources().Files(volume); err != nil {
			return cri.Mount{}, err
		}
	}
	if files == nil {
		return w.mountData(volume, subPath)
	}
	if err := w.project(volume.Name, files); err != nil || subPath == "" {
		return cri.Mount{HostPath: w.podPath("volumes", volume.Name), ReadOnly: true}, err
	}
	// A subPath shows what was there when the container started.
	snapshot := w.podPath("subpaths", id)
	path := filepath.Join(snapshot, subPath)
	return cri.Mount{HostPath: path, ReadOnly: true}, errors.Join(proc.RemoveAll(snapshot), files.Write(snapshot), openDir(path), w.applyFSGroup(snapshot, true))
}

// mountData is mount for a volume that containers write to.
func (w *worker) mountData(volume *corev1.Volume, subPath string) (cri.Mount, error) {
	dir := w.dataDir(volume)
	if err := openDir(dir); err != nil {
		return cri.Mount{}, err
	}
	// As under a kubelet, that is done once for each pod, and not to a hostPath.
	if !w.files.grouped[volume.Name] && volume.HostPath == nil {
		if err := w.applyFSGroup(dir, false); err != nil {
			return cri.Mount{}, err
		}
		w.files.grouped[volume.Name] = true
	}
	// An earlier container may have left a link there, which must not lead to the machine's own files.
	path, err := securejoin.SecureJoin(dir, subPath)
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("the subPath %q lies in a directory that a container has closed to other users: %w", subPath, err)
	}
	if err != nil {
		return cri.Mount{}, err
	}
	return cri.Mount{HostPath: path}, openDir(path)
}

// openDir makes a directory that any user may write to, unless the path exists.
func openDir(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(path, 0o755); err != nil {
		return err
	}
	return os.Chmod(path, 0o777)
}

// wipeVolumes empties all that the pod's containers can write to.
func (w *worker) wipeVolumes() error {
	for i := range w.pod.Spec.Volumes {
		volume := &w.pod.Spec.Volumes[i]
		if w.files.projected[volume.Name] != nil {
			continue
		}
		// The directory stays, since another pod may have it mounted.
		if err := proc.Empty(w.dataDir(volume)); err != nil {
			return fmt.Errorf("empty volume %s of %s: %w", volume.Name, w.party, err)
		}
	}
	return nil
}
