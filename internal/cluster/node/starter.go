package node

import (
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/runtime/process"
	"github.com/seatrial/seatrial/internal/runtime/projection"
	"github.com/seatrial/seatrial/internal/runtime/stub"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// containerStarter resolves a container's references to the API, and hands it to its runtime.
type containerStarter struct {
	*boundPod
	sandbox *podSandbox
	volumes *podVolumes
}

// environment resolves a container's variables. A stub reads none, but waits
// for their sources as a real container would.
func (s *containerStarter) environment(spec *corev1.Container, rule scenario.PodRule) (projection.Environment, error) {
	base := projection.Environment{"HOSTNAME": s.pod.Name}
	if s.pod.Spec.Hostname != "" {
		base["HOSTNAME"] = s.pod.Spec.Hostname
	}
	if rule.Runtime == podrule.Container {
		base["HOSTNAME"] = clusterdns.Hostname(s.pod)
		if s.sandbox.api != nil {
			base.LinkAPI(s.sandbox.api.Address)
		}
	}
	if rule.Runtime != podrule.Stub && ptr.Deref(s.pod.Spec.EnableServiceLinks, true) {
		for _, service := range s.mirror.servicesIn(s.key.Namespace) {
			base.Link(service)
		}
	}
	return s.volumes.sources().Environment(spec, base)
}

func (s *containerStarter) launch(c *container, rule scenario.PodRule, env projection.Environment) (*instance, error) {
	spec := s.spec(c)
	i := &instance{
		runtime:   rule.Runtime,
		standsIn:  rule.Runtime == podrule.Process && len(rule.Command) > 0,
		id:        fmt.Sprintf("seatrial://%x", sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d", s.pod.UID, c.name, c.starts))),
		image:     spec.Image,
		release:   func() {},
		collected: make(chan struct{}),
	}
	_, i.firstLine, _ = s.scope.tenancy.Logs.Follow(s.logSource(c), 0)
	s.sandbox.forward(spec, rule)
	resolved := cri.Spec{Namespace: s.key.Namespace, Pod: s.key.Name, Name: c.name, Image: spec.Image, PodIP: s.sandbox.address, Host: s.sandbox.host}

	var err error
	if rule.Runtime == podrule.Stub {
		i.stub, err = stub.Start(resolved, stub.Options{
			Rule:        rule,
			Task:        c.role == initial || c.role == regular && (ownedByJob(s.pod) || s.pod.Annotations[manifest.HookAnnotation] != ""),
			Certificate: s.certificate,
			Unscripted:  s.unscripted,
		})
		i.Container, i.began = i.stub, time.Now()
		return i, err
	}

	if err := s.resolve(c, rule, env, &resolved); err != nil {
		return nil, err
	}
	closeInput := func() {}
	if spec.Stdin && rule.Runtime != podrule.MySQL {
		resolved.Input, i.input = io.Pipe()
		closeInput = func() { i.input.Close() }
	}
	runtime, err := s.runtime(rule)
	if err == nil {
		i.Container, err = runtime.Start(s.ctx, resolved)
	}
	if err != nil {
		closeInput()
		return nil, errors.Join(s.volumes.blameDisks(err), proc.RemoveAll(resolved.Scratch))
	}
	unregister := func() {}
	if pid := i.PID(); pid != 0 {
		unregister = s.sandbox.host.Adopt(pid)
	}
	i.spec, i.began = resolved, time.Now()
	i.release = func() {
		closeInput()
		unregister()
		if err := proc.RemoveAll(resolved.Scratch); err != nil {
			s.scope.note("remove the files of container %s of %s: %v", c.name, s.party, err)
		}
	}
	return i, nil
}

// unscripted may be called from any goroutine.
func (s *containerStarter) unscripted(err error) {
	s.scope.note("%v", err)
	if errors.Is(err, stub.ErrNoAnswer) {
		s.scope.unanswered.add(s.boundPod, err.Error())
	}
}

func ownedByJob(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "Job" && owner.APIVersion == "batch/v1"
	})
}

// resolve adds to a container's description all that a real process needs.
func (s *containerStarter) resolve(c *container, rule scenario.PodRule, env projection.Environment, resolved *cri.Spec) error {
	private, err := s.sandbox.bindAddress()
	if err != nil {
		return err
	}
	spec := s.spec(c)
	resolved.BindIP, resolved.WorkingDir = private, spec.WorkingDir
	resolved.Container, resolved.Security, resolved.Hostname = spec, s.pod.Spec.SecurityContext, clusterdns.Hostname(s.pod)
	resolved.Command, resolved.Args, resolved.Env = env.ExpandAll(spec.Command), env.ExpandAll(spec.Args), env.Pairs()
	resolved.Output = s.scope.tenancy.Logs.Writer(s.logSource(c))
	resolved.Scratch = s.volumes.path(fmt.Sprintf("c%d", c.position))
	if err := os.MkdirAll(resolved.Scratch, 0o755); err != nil {
		return err
	}
	if resolved.Mounts, err = s.volumes.mounts(spec, env); err != nil || rule.Runtime != podrule.Container {
		return err
	}
	// A pod's containers share memory, unless a volume is in its place.
	shared := cri.Mount{HostPath: s.volumes.path("shm"), Path: "/dev/shm"}
	resolved.Mounts = slices.Insert(resolved.Mounts, 0, shared)
	return openDir(shared.HostPath)
}

func (s *containerStarter) runtime(rule scenario.PodRule) (runtime cri.Runtime, err error) {
	switch tenancy := s.scope.tenancy; rule.Runtime {
	case podrule.MySQL:
		runtime = tenancy.MySQL
	case podrule.Container:
		runtime = tenancy.Containers
	case podrule.Process:
		runtime = process.Runtime{Rule: rule, Path: tenancy.Path, Kubeconfig: ptr.Deref(s.sandbox.api, API{}).Kubeconfig}
	}
	if runtime == nil {
		return nil, fmt.Errorf("this run has no %s runtime", rule.Runtime)
	}
	return runtime, nil
}

// certificate may be called from any goroutine.
func (s *containerStarter) certificate(name string) (*tls.Certificate, error) {
	secret := s.mirror.secret(objectName{Namespace: s.key.Namespace, Name: name})
	if secret == nil {
		return nil, fmt.Errorf("secret %q not found", name)
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, fmt.Errorf("read %s and %s of secret %q: %w", corev1.TLSCertKey, corev1.TLSPrivateKeyKey, name, err)
	}
	return &pair, nil
}
