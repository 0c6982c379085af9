package launcher

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sandbox"
	"github.com/seatrial/seatrial/internal/runtime/container"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/projection"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// podView is what a replica's container would be given by its pod.
type podView struct {
	env  projection.Environment
	args []string
	// volumes holds the content of those that show API objects, by name.
	volumes map[string]projection.Files
	// reads names the objects that it was made from: "Secret/name".
	reads map[string]bool
}

// project reads what a pod refers to, as it is now.
func (c *controller) project(ctx context.Context, pod *corev1.Pod, token string) (view podView, err error) {
	view = podView{volumes: map[string]projection.Files{}, reads: map[string]bool{}}
	var unanswered error
	found := func(kind, name string, err error) bool {
		view.reads[kind+"/"+name] = true
		if err != nil && !apierrors.IsNotFound(err) {
			unanswered = err
		}
		return err == nil
	}
	sources := projection.Sources{
		Pod: pod,
		// A limit that is not set reads as the node's capacity, and sizes many a Go runtime.
		Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16Gi")},
		ConfigMap: func(name string) *corev1.ConfigMap {
			if name == "kube-root-ca.crt" {
				return &corev1.ConfigMap{Data: map[string]string{"ca.crt": string(c.options.Config.CAData)}}
			}
			if object, err := c.client.CoreV1().ConfigMaps(pod.Namespace).Get(ctx, name, metav1.GetOptions{}); found("ConfigMap", name, err) {
				return object
			}
			return nil
		},
		Secret: func(name string) *corev1.Secret {
			if object, err := c.client.CoreV1().Secrets(pod.Namespace).Get(ctx, name, metav1.GetOptions{}); found("Secret", name, err) {
				return object
			}
			return nil
		},
		Token: func(*corev1.ServiceAccountTokenProjection) (string, error) { return token, nil },
	}
	view.env, err = sources.Environment(c.workload.container, nil)
	view.args, _ = argumentsOf(c.workload.container, c.spec, view.env)
	for _, mount := range c.workload.container.VolumeMounts {
		if volume := c.workload.volumeOf(mount); volume != nil && err == nil {
			view.volumes[mount.Name], err = sources.Files(volume)
		}
	}
	if unanswered != nil {
		return view, unanswered
	}
	return view, err
}

// refreshView brings the replica's volumes up to date, and the environment that its next start gets.
func (r *replica) refreshView(ctx context.Context) error {
	r.refreshing.Lock()
	defer r.refreshing.Unlock()
	view, err := r.project(ctx, r.pod, r.proxy.Token())
	if err != nil {
		return err
	}
	before := r.view.Swap(&view)
	for name, files := range view.volumes {
		if files != nil && (before == nil || !maps.Equal(files, before.volumes[name])) {
			err = errors.Join(err, files.Publish(r.volumeDir(name), r.applyFSGroup))
		}
	}
	return err
}

// catchUpWithPod gives a replica that is about to start what the step before has written.
func (r *replica) catchUpWithPod(ctx context.Context) {
	if r.pod == nil {
		return
	}
	// The API server may be away or frozen. The volumes then stay as they were, as under a kubelet.
	const answerLimit = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	_ = r.refreshView(ctx)
}

// applyFSGroup concerns only a container: a process owns its volumes.
func (r *replica) applyFSGroup(dir string) error {
	if !r.spec.InContainer() {
		return nil
	}
	return container.ApplyFSGroup(r.host, r.pod.Spec.SecurityContext, dir, true)
}

func (r *replica) volumeDir(name string) string { return filepath.Join(r.dir, "volumes", name) }

// writePodFiles makes the files that a kubelet gives a container, and the box that shows them.
func (r *replica) writePodFiles() error {
	mountAs := func(source, target string, readOnly bool) {
		r.mounts = append(r.mounts, cri.Mount{HostPath: source, Path: target, ReadOnly: readOnly})
	}
	mount := func(source, target string) { mountAs(source, target, false) }
	if r.spec.Webhook != nil {
		mount(r.certDir(), filepath.Join("/tmp", kubebuilderCertDir))
	}
	for _, m := range r.workload.container.VolumeMounts {
		if volume := r.workload.volumeOf(m); volume != nil && volume.HostPath != nil && !r.spec.InContainer() || r.wouldHide(m.MountPath) {
			continue
		}
		source := filepath.Join(r.volumeDir(m.Name), filepath.Join("/", m.SubPath+r.view.Load().env.Expand(m.SubPathExpr)))
		if _, err := os.Stat(source); err != nil {
			if err := errors.Join(os.MkdirAll(source, 0o755), os.Chmod(source, 0o777)); err != nil {
				return err
			}
		}
		mountAs(source, m.MountPath, r.spec.InContainer() && (m.ReadOnly || r.view.Load().volumes[m.Name] != nil))
		// Programs look in TMPDIR, the replica's own directory, for what their pod has in /tmp.
		if below, ok := strings.CutPrefix(m.MountPath, "/tmp/"); ok && !r.spec.InContainer() {
			mount(source, filepath.Join(r.tempDir(), below))
		}
	}

	etc := r.resolverFiles()
	for name := range etc {
		mount(filepath.Join(r.dir, "etc", name), filepath.Join("/etc", name))
	}
	account := filepath.Join(r.dir, "serviceaccount")
	mountAs(account, serviceAccountDir, r.spec.InContainer())
	r.hosts = r.hostsFile()
	r.box = &sandbox.Box{Stage: filepath.Join(r.dir, "stage"), Hostname: r.pod.Name, Mounts: r.mounts.ForSandbox()}
	return errors.Join(
		os.Mkdir(r.box.Stage, 0o700),
		writeAll(filepath.Join(r.dir, "etc"), etc),
		writeAll(account, map[string][]byte{"token": []byte(r.proxy.Token()), "ca.crt": r.proxy.CA(), "namespace": []byte(r.pod.Namespace)}),
	)
}

// wouldHide reports whether a volume at a path, such as /tmp, would cover what the replica runs from.
func (r *replica) wouldHide(path string) bool {
	volume := cri.Mount{Path: filepath.Clean(path)}
	return !r.spec.InContainer() && slices.ContainsFunc([]string{r.program, r.spec.Dir, r.dir}, volume.Holds)
}

// podEnvironment is what tells a program that it is in a cluster.
func (r *replica) podEnvironment() map[string]string {
	env := projection.Environment{"HOSTNAME": r.pod.Name}
	env.LinkAPI(r.proxy.Address())
	return env
}

// projectPods gives the replicas their pods' view, and keeps it current until Close.
func (c *controller) projectPods(ctx context.Context) error {
	seq := len(c.options.History.Entries())
	for _, r := range c.replicas {
		err := r.refreshView(ctx)
		if err == nil && c.function == nil && c.sandboxErr == nil {
			err = r.writePodFiles()
		}
		if err != nil {
			return fmt.Errorf("prepare the pod of %s: %w", r.party, err)
		}
		if c.sandboxErr != nil {
			r.note("it has no service account files, and only those volumes that its arguments and variables name, because %v", c.sandboxErr)
		}
	}
	renamed, err := c.refreshHosts()
	if err == nil {
		c.background.Go(func() { c.keepCurrent(seq, renamed) })
	}
	return err
}

// keepCurrent updates the replicas' files, for the history's changes from seq on, until Close.
func (c *controller) keepCurrent(seq int, renamed <-chan struct{}) {
	for {
		entries, grown := c.options.History.Since(seq)
		seq += len(entries)
		reads := c.replicas[0].view.Load().reads
		if slices.ContainsFunc(entries, func(e history.Entry) bool { return e.Change != nil && reads[e.Change.Kind+"/"+e.Change.Name] }) {
			for _, r := range c.replicas {
				// As under a kubelet, a volume stays as it was if its source has gone.
				_ = r.refreshView(c.ctx)
			}
		}
		select {
		case <-grown:
		case <-c.ctx.Done():
			return
		case <-renamed:
			var err error
			if renamed, err = c.refreshHosts(); err != nil {
				c.fail(err)
				return
			}
		}
	}
}
