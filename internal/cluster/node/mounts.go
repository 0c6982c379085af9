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

// podVolumes is what a pod has on disk: nothing, unless a container has a process.
type podVolumes struct {
	*boundPod
	sandbox *podSandbox

	// obstacle says why the volumes are not there.
	obstacle string
	dir      string
	// claims gives the directory behind each volume that is a claim.
	claims map[string]string
	// projected holds what each volume that shows API objects has in it.
	projected map[string]projection.Files
	// tokens are by audience.
	tokens map[string]string
	// grouped holds the volumes that have been given to the pod's fsGroup.
	grouped map[string]bool
}

func (pv *podVolumes) path(elements ...string) string {
	if pv.dir == "" {
		pv.dir = pv.scope.newPodDir()
		pv.projected, pv.tokens, pv.grouped = map[string]projection.Files{}, map[string]string{}, map[string]bool{}
	}
	return filepath.Join(pv.dir, filepath.Join(elements...))
}

func (pv *podVolumes) sources() projection.Sources {
	pod := *pv.pod
	pod.Status.PodIP, pod.Status.HostIP = pv.sandbox.address.String(), hostIP
	sources := projection.Sources{
		Pod: &pod,
		ConfigMap: func(name string) *corev1.ConfigMap {
			if name == rootCAName {
				return pv.rootCA()
			}
			return read(pv.boundPod, pv.mirror.configMaps, objectName{Namespace: pod.Namespace, Name: name})
		},
		Secret: func(name string) *corev1.Secret {
			return read(pv.boundPod, pv.mirror.secrets, objectName{Namespace: pod.Namespace, Name: name})
		},
		Token: pv.token,
	}
	pv.mirror.mu.Lock()
	defer pv.mirror.mu.Unlock()
	if node := pv.mirror.nodes[objectName{Name: pod.Spec.NodeName}]; node != nil {
		sources.Allocatable = node.Status.Allocatable
	}
	return sources
}

// rootCA stands in for the ConfigMap that every service account's volume refers to,
// so that no pod waits for that to be published. It vouches for the pod's proxy too.
func (pv *podVolumes) rootCA() *corev1.ConfigMap {
	authorities := pv.scope.node.rootCA
	if pv.sandbox.api != nil {
		authorities += string(pv.sandbox.api.Authority)
	}
	return &corev1.ConfigMap{Data: map[string]string{"ca.crt": authorities}}
}

func (pv *podVolumes) token(wanted *corev1.ServiceAccountTokenProjection) (string, error) {
	if token, ok := pv.tokens[wanted.Audience]; ok {
		return token, nil
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: ptr.To(int64(tokenLifetime.Seconds())),
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pv.pod.Name, UID: pv.pod.UID},
	}}
	if wanted.Audience != "" {
		request.Spec.Audiences = []string{wanted.Audience}
	}
	ctx, cancel := context.WithTimeout(pv.ctx, writeTimeout)
	defer cancel()
	reply, err := pv.scope.client.CoreV1().ServiceAccounts(pv.key.Namespace).CreateToken(ctx, pv.pod.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNoToken, err)
	}
	pv.tokens[wanted.Audience] = reply.Status.Token
	if pv.sandbox.api != nil && wanted.Audience == "" {
		pv.sandbox.api.Admit(reply.Status.Token)
	}
	return reply.Status.Token, nil
}

// available reports whether all that the volumes are made from exists, and warns if it does not.
func (pv *podVolumes) available() bool {
	err := pv.find()
	if err == nil {
		pv.obstacle = ""
	} else if err.Error() != pv.obstacle {
		pv.obstacle = err.Error()
		pv.scope.warnings.add(warning{referenceTo("Pod", pv.pod), "kubelet", "FailedMount", pv.obstacle})
	}
	return err == nil
}

// find passes over the volumes that no container uses, as a kubelet does.
func (pv *podVolumes) find() error {
	used := map[string]bool{}
	for _, spec := range pv.specs() {
		for _, mount := range spec.VolumeMounts {
			used[mount.Name] = true
		}
	}
	sources := pv.sources()
	sources.Token = func(*corev1.ServiceAccountTokenProjection) (string, error) { return "", nil }
	pv.claims = map[string]string{}
	for i := range pv.pod.Spec.Volumes {
		volume := &pv.pod.Spec.Volumes[i]
		if !used[volume.Name] {
			continue
		}
		_, err := sources.Files(volume)
		if claim, ok := claimOf(pv.pod, volume); ok {
			pv.claims[volume.Name], err = pv.claimDir(claim)
		}
		if err != nil {
			return fmt.Errorf("MountVolume.SetUp failed for volume %q : %w", volume.Name, err)
		}
	}
	return nil
}

func (pv *podVolumes) claimDir(key objectName) (string, error) {
	claim := read(pv.boundPod, pv.mirror.claims, key)
	if claim == nil {
		return "", fmt.Errorf("persistentvolumeclaims %q not found", key.Name)
	}
	pv.mirror.mu.Lock()
	defer pv.mirror.mu.Unlock()
	volume := pv.mirror.boundVolume(claim)
	if volume == nil {
		return "", errors.New("PVC is not bound")
	}
	return pv.scope.volumeDir(volume), nil
}

// refresh leaves a volume as it was if its source has gone.
func (pv *podVolumes) refresh() {
	for i := range pv.pod.Spec.Volumes {
		volume := &pv.pod.Spec.Volumes[i]
		if pv.projected[volume.Name] == nil {
			continue
		}
		if files, err := pv.sources().Files(volume); err == nil {
			if err := pv.project(volume.Name, files); err != nil {
				pv.scope.fail(fmt.Errorf("update volume %s of %s: %w", volume.Name, pv.party, err))
			}
		}
	}
}

func (pv *podVolumes) project(volume string, files projection.Files) error {
	if before := pv.projected[volume]; before != nil && maps.Equal(before, files) {
		return nil
	}
	pv.projected[volume] = files
	return files.Publish(pv.path("volumes", volume), func(dir string) error { return pv.applyFSGroup(dir, true) })
}

// applyFSGroup concerns only the runtime `container`: the others run as the owner of every volume.
func (pv *podVolumes) applyFSGroup(dir string, readOnly bool) error {
	if !pv.runs(podrule.Container) {
		return nil
	}
	return ociruntime.ApplyFSGroup(pv.sandbox.host, pv.pod.Spec.SecurityContext, dir, readOnly)
}

// dataDir is the directory of a volume that containers write to. A hostPath is
// private to the run and the machine: a pod never gets the host's own files.
func (pv *podVolumes) dataDir(volume *corev1.Volume) string {
	if dir, ok := pv.claims[volume.Name]; ok {
		return dir
	}
	if volume.HostPath != nil {
		return filepath.Join(pv.hostDir(), filepath.Clean("/"+volume.HostPath.Path))
	}
	return pv.path("volumes", volume.Name)
}

// mounts puts a container's volumes on disk.
func (pv *podVolumes) mounts(spec *corev1.Container, env projection.Environment) ([]cri.Mount, error) {
	var mounts []cri.Mount
	for n, mount := range spec.VolumeMounts {
		i := slices.IndexFunc(pv.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		// At most one of the two is set.
		subPath := mount.SubPath + env.Expand(mount.SubPathExpr)
		if subPath != "" && !filepath.IsLocal(subPath) {
			return nil, fmt.Errorf("the subPath %q leaves volume %s", subPath, mount.Name)
		}
		made, err := pv.mount(&pv.pod.Spec.Volumes[i], subPath, fmt.Sprintf("%s.%d", spec.Name, n))
		if err != nil {
			return nil, fmt.Errorf("set up volume %s: %w", mount.Name, err)
		}
		made.Path, made.ReadOnly = mount.MountPath, made.ReadOnly || mount.ReadOnly
		mounts = append(mounts, made)
	}
	return mounts, nil
}

// mount gives the host's side of one mount, which id tells from the pod's others.
func (pv *podVolumes) mount(volume *corev1.Volume, subPath, id string) (cri.Mount, error) {
	files := pv.projected[volume.Name]
	if files == nil {
		var err error
		if files, err = pv.sources().Files(volume); err != nil {
			return cri.Mount{}, err
		}
	}
	if files == nil {
		return pv.mountData(volume, subPath)
	}
	if err := pv.project(volume.Name, files); err != nil || subPath == "" {
		return cri.Mount{HostPath: pv.path("volumes", volume.Name), ReadOnly: true}, err
	}
	// A subPath shows what was there when the container started.
	snapshot := pv.path("subpaths", id)
	path := filepath.Join(snapshot, subPath)
	return cri.Mount{HostPath: path, ReadOnly: true}, errors.Join(proc.RemoveAll(snapshot), files.Write(snapshot), openDir(path), pv.applyFSGroup(snapshot, true))
}

// mountData is mount for a volume that containers write to.
func (pv *podVolumes) mountData(volume *corev1.Volume, subPath string) (cri.Mount, error) {
	dir := pv.dataDir(volume)
	if err := openDir(dir); err != nil {
		return cri.Mount{}, err
	}
	// As under a kubelet, that is done once for each pod, and not to a hostPath.
	if !pv.grouped[volume.Name] && volume.HostPath == nil {
		if err := pv.applyFSGroup(dir, false); err != nil {
			return cri.Mount{}, err
		}
		pv.grouped[volume.Name] = true
	}
	if err := pv.attachDisk(volume); err != nil {
		return cri.Mount{}, err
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

// wipe empties all that the pod's containers can write to.
func (pv *podVolumes) wipe() error {
	// No later power cut may bring anything back.
	if err := pv.scope.tenancy.Disks.Sync(pv.diskUser()); err != nil {
		return err
	}
	for i := range pv.pod.Spec.Volumes {
		volume := &pv.pod.Spec.Volumes[i]
		if pv.projected[volume.Name] != nil {
			continue
		}
		// The directory stays, since another pod may have it mounted.
		if err := proc.Empty(pv.dataDir(volume)); err != nil {
			return fmt.Errorf("empty volume %s of %s: %w", volume.Name, pv.party, err)
		}
	}
	return nil
}
