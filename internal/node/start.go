package node

import (
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/node/cri"
	"github.com/seatrial/seatrial/internal/node/podrule"
	"github.com/seatrial/seatrial/internal/node/process"
	"github.com/seatrial/seatrial/internal/node/projection"
	"github.com/seatrial/seatrial/internal/node/stub"
	"github.com/seatrial/seatrial/internal/proc"
	"github.com/seatrial/seatrial/internal/scenario"
)

// start starts a container if it may, and otherwise shows why it waits.
func (w *worker) start(c *container) (started bool) {
	spec := w.spec(c)
	if c.latest != nil && c.latest.image != spec.Image {
		c.notBefore = time.Time{}
	}
	if w.isDown() || !w.remind(c.notBefore) {
		if c.state.Terminated != nil {
			c.wait("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s_%s(%s)",
				max(c.backOff/2, firstBackOff), c.name, w.key.Name, w.key.Namespace, w.pod.UID))
		}
		return false
	}
	rule := w.tenant.ruleFor(w.pod, spec)
	env, err := w.environment(spec, rule)
	if err != nil {
		w.cannotStart(c, "CreateContainerConfigError", err)
		return false
	}
	if rule.Runtime != podrule.Stub && c.starts == 0 {
		// A real server may take long to start, or to install.
		w.report()
	}
	i, err := w.launch(c, rule, env)
	if err != nil {
		if w.ctx.Err() == nil {
			w.cannotStart(c, "RunContainerError", err)
			if !errors.Is(err, errNoToken) {
				w.tenant.fail(fmt.Errorf("start container %s of %s: %w", c.name, w.party, err))
			}
			c.notBefore = time.Now().Add(firstBackOff)
			w.remind(c.notBefore)
		}
		return false
	}

	w.mu.Lock()
	c.running, c.latest, c.previous = i, i, c.latest
	w.mu.Unlock()
	c.starts++
	if c.state.Terminated != nil {
		c.lastState = c.state
	}
	c.state = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(i.began)}}
	w.tenant.tenancy.History.Append(history.Entry{Process: &history.Process{Party: w.party, Container: c.name, Phase: history.Began}})
	w.tenant.crew.start(func() { w.watch(i) })
	return true
}

func (w *worker) cannotStart(c *container, reason string, err error) {
	if waiting := c.state.Waiting; waiting == nil || waiting.Message != err.Error() {
		w.tenant.warnings.add(warning{referenceTo("Pod", w.pod), "kubelet", "Failed", "Error: " + err.Error()})
	}
	c.wait(reason, err.Error())
}

// watch wakes the worker when an instance becomes ready, and when it exits.
func (w *worker) watch(i *instance) {
	select {
	case <-i.Ready():
		nudge(w.wake)
	case <-i.Done():
	}
	<-i.Done()
	nudge(w.wake)
}

// environment resolves a container's variables. A stub reads none, but waits
// for their sources as a real container would.
func (w *worker) environment(spec *corev1.Container, rule scenario.PodRule) (projection.Environment, error) {
	base := projection.Environment{"HOSTNAME": w.pod.Name}
	if w.pod.Spec.Hostname != "" {
		base["HOSTNAME"] = w.pod.Spec.Hostname
	}
	if rule.Runtime != podrule.Stub && ptr.Deref(w.pod.Spec.EnableServiceLinks, true) {
		for _, service := range w.tenant.servicesIn(w.key.Namespace) {
			base.Link(service)
		}
	}
	return w.sources().Environment(spec, base)
}

func (w *worker) launch(c *container, rule scenario.PodRule, env projection.Environment) (*instance, error) {
	t, spec := w.tenant, w.spec(c)
	i := &instance{
		runtime:   rule.Runtime,
		id:        fmt.Sprintf("seatrial://%x", sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d", w.pod.UID, c.name, c.starts))),
		image:     spec.Image,
		release:   func() {},
		collected: make(chan struct{}),
	}
	_, i.firstLine, _ = t.tenancy.Logs.Follow(w.logSource(c), 0)
	w.forwardPod(spec, rule)
	resolved := cri.Spec{Namespace: w.key.Namespace, Pod: w.key.Name, Name: c.name, Image: spec.Image, PodIP: w.address}

	var err error
	if rule.Runtime == podrule.Stub {
		i.stub, err = stub.Start(resolved, stub.Options{
			Rule:        rule,
			Task:        c.role == initial || c.role == regular && ownedByJob(w.pod),
			Certificate: w.certificate,
			Unscripted:  func(err error) { t.note("%v", err) },
		})
		i.Container, i.began = i.stub, time.Now()
		return i, err
	}

	if err := w.resolve(c, env, &resolved); err != nil {
		return nil, err
	}
	runtime, err := w.runtime(spec, rule)
	if err == nil {
		i.Container, err = runtime.Start(w.ctx, resolved)
	}
	if err != nil {
		return nil, errors.Join(err, proc.RemoveAll(resolved.Scratch))
	}
	unregister := func() {}
	if pid := i.PID(); pid != 0 {
		unregister = t.tenancy.Links.Register(w.party, pid)
	}
	i.spec, i.began = resolved, time.Now()
	i.release = func() {
		unregister()
		if err := proc.RemoveAll(resolved.Scratch); err != nil {
			t.note("remove the files of container %s of %s: %v", c.name, w.party, err)
		}
	}
	return i, nil
}

func ownedByJob(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "Job" && owner.APIVersion == "batch/v1"
	})
}

// resolve adds to a container's description all that a real process needs.
func (w *worker) resolve(c *container, env projection.Environment, resolved *cri.Spec) error {
	if !w.private.IsValid() {
		private, release, err := w.tenant.node.options.Block.NewAddress()
		if err != nil {
			return err
		}
		w.mu.Lock()
		w.private, w.releases = private, append(w.releases, release)
		w.mu.Unlock()
	}
	spec := w.spec(c)
	resolved.BindIP, resolved.WorkingDir = w.private, spec.WorkingDir
	resolved.Command, resolved.Args, resolved.Env = env.ExpandAll(spec.Command), env.ExpandAll(spec.Args), env.Pairs()
	resolved.Output = w.tenant.tenancy.Logs.Writer(w.logSource(c))
	resolved.Scratch = w.podPath(fmt.Sprintf("c%d", slices.Index(w.containers, c)))
	if err := os.MkdirAll(resolved.Scratch, 0o755); err != nil {
		return err
	}
	var err error
	resolved.Mounts, err = w.mounts(spec, env)
	return err
}

func (w *worker) runtime(spec *corev1.Container, rule scenario.PodRule) (cri.Runtime, error) {
	tenancy := w.tenant.tenancy
	if rule.Runtime == podrule.MySQL {
		if tenancy.MySQL == nil {
			return nil, errors.New("this run has no MySQL runtime")
		}
		return tenancy.MySQL, nil
	}
	if w.kubeconfig == "" && tenancy.Kubeconfig != nil {
		path, release, err := tenancy.Kubeconfig(w.ctx, w.pod.DeepCopy())
		if err != nil {
			return nil, fmt.Errorf("make its kubeconfig: %w", err)
		}
		w.kubeconfig, w.releases = path, append(w.releases, release)
	}
	return process.Runtime{
		Rule: rule, Container: spec, Path: tenancy.Path, Kubeconfig: w.kubeconfig,
		Unready: func(err error) { w.tenant.note("container %s of %s is not ready: %v", spec.Name, w.party, err) },
	}, nil
}

// certificate may be called from any goroutine.
func (w *worker) certificate(name string) (*tls.Certificate, error) {
	t := w.tenant
	if err := t.catchUp(w.ctx); err != nil {
		return nil, err
	}
	t.mu.Lock()
	secret := t.mirror.secrets[objectName{Namespace: w.key.Namespace, Name: name}]
	t.mu.Unlock()
	if secret == nil {
		return nil, fmt.Errorf("secret %q not found", name)
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, fmt.Errorf("read %s and %s of secret %q: %w", corev1.TLSCertKey, corev1.TLSPrivateKeyKey, name, err)
	}
	return &pair, nil
}
