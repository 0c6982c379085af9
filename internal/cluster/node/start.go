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
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/runtime/process"
	"github.com/seatrial/seatrial/internal/runtime/projection"
	"github.com/seatrial/seatrial/internal/runtime/stub"
	"github.com/seatrial/seatrial/internal/scenario"
)

// start starts a container if it may, and otherwise shows why it waits.
func (w *worker) start(c *container) (started bool) {
	spec := w.spec(c)
	if c.tried != "" && c.tried != spec.Image {
		c.notBefore = time.Time{}
	}
	if w.isDown() || !w.remind(c.notBefore) {
		if c.state.Terminated != nil {
			c.wait("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s_%s(%s)",
				max(restartBackOff.Delay(c.failures)/2, restartBackOff.First), c.name, w.key.Name, w.key.Namespace, w.pod.UID))
		}
		return false
	}
	rule := w.tenant.ruleFor(w.pod, spec)
	if err := w.connectToAPI(); err != nil {
		w.tenant.fail(fmt.Errorf("connect %s to the API: %w", w.party, err))
		return false
	}
	env, err := w.environment(spec, rule)
	if err != nil {
		w.cannotStart(c, "CreateContainerConfigError", err)
		return false
	}
	if rule.Runtime != podrule.Stub && c.starts == 0 {
		// A real server may take long to start, or to install.
		w.report()
	}
	c.tried = spec.Image
	if rule.Runtime == podrule.Container && !c.refused {
		w.setStuck(c, "its image, "+spec.Image+", is still being fetched")
	}
	i, err := w.launch(c, rule, env)
	if c.refused = err != nil; c.refused {
		w.failedToStart(c, err)
		return false
	}
	w.setStuck(c, "")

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

// failedToStart ends the run, unless the container would not have started in a cluster either.
func (w *worker) failedToStart(c *container, err error) {
	var refusal *cri.Refusal
	switch {
	case w.ctx.Err() != nil:
		return
	case errors.As(err, &refusal):
		w.setStuck(c, refusal.Reason+": "+err.Error())
		w.cannotStart(c, refusal.Reason, err)
		c.failures = max(c.failures, 1)
		c.penalise()
	default:
		w.setStuck(c, "")
		w.cannotStart(c, "RunContainerError", err)
		if !errors.Is(err, errNoToken) {
			w.tenant.fail(fmt.Errorf("start container %s of %s: %w", c.name, w.party, err))
		}
		c.notBefore = time.Now().Add(restartBackOff.First)
	}
	w.remind(c.notBefore)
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
	if rule.Runtime == podrule.Container {
		base["HOSTNAME"] = clusterdns.Hostname(w.pod)
		if w.api != nil {
			base.LinkAPI(w.api.Address)
		}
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
	resolved := cri.Spec{Namespace: w.key.Namespace, Pod: w.key.Name, Name: c.name, Image: spec.Image, PodIP: w.address, Host: w.host}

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

	if err := w.resolve(c, rule, env, &resolved); err != nil {
		return nil, err
	}
	runtime, err := w.runtime(rule)
	if err == nil {
		i.Container, err = runtime.Start(w.ctx, resolved)
	}
	if err != nil {
		return nil, errors.Join(err, proc.RemoveAll(resolved.Scratch))
	}
	unregister := func() {}
	if pid := i.PID(); pid != 0 {
		unregister = w.host.Adopt(pid)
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
func (w *worker) resolve(c *container, rule scenario.PodRule, env projection.Environment, resolved *cri.Spec) error {
	private, err := w.host.BindAddress()
	if err != nil {
		return err
	}
	w.mu.Lock()
	w.private = private
	w.mu.Unlock()
	spec := w.spec(c)
	resolved.BindIP, resolved.WorkingDir = w.private, spec.WorkingDir
	resolved.Container, resolved.Security, resolved.Hostname = spec, w.pod.Spec.SecurityContext, clusterdns.Hostname(w.pod)
	resolved.Unready = func(err error) { w.tenant.note("container %s of %s is not ready: %v", spec.Name, w.party, err) }
	resolved.Command, resolved.Args, resolved.Env = env.ExpandAll(spec.Command), env.ExpandAll(spec.Args), env.Pairs()
	resolved.Output = w.tenant.tenancy.Logs.Writer(w.logSource(c))
	resolved.Scratch = w.podPath(fmt.Sprintf("c%d", slices.Index(w.containers, c)))
	if err := os.MkdirAll(resolved.Scratch, 0o755); err != nil {
		return err
	}
	if resolved.Mounts, err = w.mounts(spec, env); err != nil || rule.Runtime != podrule.Container {
		return err
	}
	// A pod's containers share memory, unless a volume is in its place.
	shared := cri.Mount{HostPath: w.podPath("shm"), Path: "/dev/shm"}
	resolved.Mounts = slices.Insert(resolved.Mounts, 0, shared)
	return openDir(shared.HostPath)
}

func (w *worker) runtime(rule scenario.PodRule) (runtime cri.Runtime, err error) {
	switch tenancy := w.tenant.tenancy; rule.Runtime {
	case podrule.MySQL:
		runtime = tenancy.MySQL
	case podrule.Container:
		runtime = tenancy.Containers
	case podrule.Process:
		runtime = process.Runtime{Rule: rule, Path: tenancy.Path, Kubeconfig: ptr.Deref(w.api, API{}).Kubeconfig}
	}
	if runtime == nil {
		return nil, fmt.Errorf("this run has no %s runtime", rule.Runtime)
	}
	return runtime, nil
}

// runs reports whether any of the pod's containers has a runtime.
func (w *worker) runs(runtime string) bool {
	return slices.ContainsFunc(w.containers, func(c *container) bool { return w.tenant.ruleFor(w.pod, w.spec(c)).Runtime == runtime })
}

// connectToAPI gives a pod that runs a program of its own its way to the API. That
// comes before any container starts, as all of them share the token.
func (w *worker) connectToAPI() (err error) {
	connect := w.tenant.tenancy.API
	if w.api != nil || connect == nil || !w.runs(podrule.Process) && !w.runs(podrule.Container) {
		return nil
	}
	if w.api, err = connect(w.pod.DeepCopy(), w.host); err == nil {
		w.releases = append(w.releases, w.api.Release)
	}
	return err
}

// certificate may be called from any goroutine.
func (w *worker) certificate(name string) (*tls.Certificate, error) {
	secret := w.tenant.secret(objectName{Namespace: w.key.Namespace, Name: name})
	if secret == nil {
		return nil, fmt.Errorf("secret %q not found", name)
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, fmt.Errorf("read %s and %s of secret %q: %w", corev1.TLSCertKey, corev1.TLSPrivateKeyKey, name, err)
	}
	return &pair, nil
}
