package launcher

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sandbox"
	"github.com/seatrial/seatrial/internal/launcher/rebind"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

const (
	// controllerLabel tells apart the pods of controllers that have the same manifest.
	controllerLabel = markerGroup + "/controller"
	standInLimit    = 30 * time.Second
)

// deploy gives each replica a Pod. They belong to a real Deployment, because
// operators follow their pod's owners to learn their own name and image.
func (c *controller) deploy(ctx context.Context) (err error) {
	if c.spec.InCluster && c.function != nil {
		return c.position.Errorf("controller %s is a func, which shares the test's files and cannot have `inCluster`; run it with `go`", c.name)
	}
	if c.function == nil && !c.spec.InContainer() {
		// A deployment is of some use without a pod's files.
		c.sandboxErr = sandbox.Check()
	}
	if c.spec.InCluster && c.sandboxErr != nil {
		return c.inconclusive(fmt.Sprintf("controller %s cannot have `inCluster`: %v", c.name, c.sandboxErr))
	}
	if c.spec.Deployment != nil {
		if c.workload, err = c.readWorkload(); err != nil {
			return err
		}
	} else if c.workload == nil {
		c.workload = c.plainWorkload()
	}
	c.account = c.workload.account(c.account)
	if err := c.createAccount(ctx, c.namespace, c.account); err != nil {
		return err
	}
	for _, object := range c.workload.companions {
		if err := c.createCompanion(ctx, object); err != nil {
			return err
		}
	}
	if err := c.issueCertificates(ctx); err != nil {
		return err
	}
	if err := c.createDeployment(ctx); err != nil {
		return err
	}
	pods, err := c.awaitPods(ctx)
	if err != nil {
		return err
	}
	for at, r := range c.replicas {
		r.pod = pods[at]
	}
	return nil
}

// createCompanion leaves alone an object that the scenario's `before` has made.
func (c *controller) createCompanion(ctx context.Context, object manifest.Object) error {
	copied := object.DeepCopy()
	copied.SetNamespace(c.namespace)
	copied.SetLabels(c.withOwnLabels(copied.GetLabels()))
	body, err := copied.MarshalJSON()
	if err != nil {
		return err
	}
	err = c.client.CoreV1().RESTClient().Post().Namespace(c.namespace).Resource(strings.ToLower(object.GetKind())+"s").
		Param("fieldManager", fieldManager).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
	if apierrors.IsAlreadyExists(err) {
		return c.updateCompanion(ctx, object)
	} else if err != nil {
		return object.Position.Errorf("%w", err)
	}
	return nil
}

func (c *controller) createDeployment(ctx context.Context) error {
	written := c.workload.deployment
	// What the pod lacks is best said now, and not by a pod that never starts.
	trial := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace}, Spec: written.Spec.Template.Spec}
	if _, err := c.project(ctx, trial, ""); err != nil {
		where := "`before`"
		if c.namespace != c.options.Namespace {
			where += ", with `namespace: " + c.namespace + "`"
		}
		return c.workload.position.Errorf("the pod of controller %s cannot start: %w; add what it lacks to %s", c.name, err, where)
	}

	own := map[string]string{controllerLabel: objectName(c.name)}
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      c.withOwnLabels(written.Spec.Template.Labels),
			Annotations: map[string]string{node.StandInAnnotation: c.replicas[0].party.String()},
		},
		Spec: c.standInSpec(),
	}
	maps.Copy(template.Labels, own)
	maps.Copy(template.Annotations, written.Spec.Template.Annotations)
	if written.Spec.Selector != nil {
		maps.Copy(own, written.Spec.Selector.MatchLabels)
	}
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: written.Name, Labels: c.withOwnLabels(written.Labels), Annotations: written.Annotations},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(len(c.replicas))), Selector: &metav1.LabelSelector{MatchLabels: own}, Template: template},
	}
	err := c.putDeployment(ctx, deployment)
	if apierrors.IsAlreadyExists(err) {
		deployment.Name += "-" + objectName(c.name)
		err = c.putDeployment(ctx, deployment)
	}
	if apierrors.IsInvalid(err) {
		return c.workload.position.Errorf("%w", err)
	}
	return err
}

// standInSpec keeps of the template what the controller's own container uses. The
// rest, such as sidecars, claims and affinities, could only keep the pod from starting.
func (c *controller) standInSpec() corev1.PodSpec {
	written := &c.workload.deployment.Spec.Template.Spec
	spec := corev1.PodSpec{
		ServiceAccountName: c.account, Containers: []corev1.Container{*c.workload.container},
		ImagePullSecrets: written.ImagePullSecrets, SecurityContext: written.SecurityContext, Tolerations: written.Tolerations,
		TerminationGracePeriodSeconds: written.TerminationGracePeriodSeconds, HostAliases: written.HostAliases,
	}
	if c.spec.Workload != nil && (strings.HasPrefix(written.PriorityClassName, "system-") || c.installs("priorityclass/"+written.PriorityClassName)) {
		spec.PriorityClassName = written.PriorityClassName
	}
	for _, mount := range c.workload.container.VolumeMounts {
		if slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }) {
			continue
		}
		volume := corev1.Volume{Name: mount.Name}
		if v := c.workload.volumeOf(mount); v != nil {
			volume.VolumeSource = corev1.VolumeSource{ConfigMap: v.ConfigMap, Secret: v.Secret, DownwardAPI: v.DownwardAPI, Projected: v.Projected}
		}
		spec.Volumes = append(spec.Volumes, volume)
	}
	return spec
}

// awaitPods returns a ready pod for each replica.
func (c *controller) awaitPods(ctx context.Context) ([]*corev1.Pod, error) {
	ready := map[string]*corev1.Pod{}
	state := "no pod has been created"
	expired := time.After(standInLimit)
	for seq := 0; ; {
		entries, grown := c.options.History.Since(seq)
		seq += len(entries)
		for _, entry := range entries {
			change := entry.Change
			if change == nil || change.Kind != "Pod" || change.Type == history.Deleted || change.Labels[controllerLabel] != objectName(c.name) || change.Labels[launchLabel] != c.launchName() {
				continue
			}
			pod := &corev1.Pod{}
			if err := change.Decode(pod); err != nil {
				return nil, err
			}
			state = fmt.Sprintf("pod/%s is %s", pod.Name, pod.Status.Phase)
			if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }) {
				ready[pod.Name] = pod
			}
		}
		if len(ready) >= len(c.replicas) {
			return slices.SortedFunc(maps.Values(ready), func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) }), nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-expired:
			return nil, c.inconclusive(fmt.Sprintf("the pods of controller %s are not ready after %s: %s", c.name, standInLimit, state))
		}
	}
}

// podName has the namespace too, unless that is the run's.
func (r *replica) podName() string {
	return strings.TrimPrefix(r.namespace+"/"+r.pod.Name, r.options.Namespace+"/")
}

// takeOverPod makes connections to the replica's pod reach the replica.
func (r *replica) takeOverPod(ctx context.Context) (err error) {
	moved := map[int]int{}
	if r.function == nil && !r.hasOwnPorts() && rebind.Available() {
		for _, port := range r.servedPorts() {
			moved[port] = r.ports.place(port)
		}
	}
	r.options.RedirectPorts(r.podName(), moved)
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Annotations: map[string]string{node.StandInAnnotation: r.party.String()},
	}})
	if err != nil {
		return err
	}
	r.pod, err = r.client.CoreV1().Pods(r.pod.Namespace).Patch(ctx, r.pod.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	if seconds := r.workload.deployment.Spec.Template.Spec.TerminationGracePeriodSeconds; seconds != nil {
		r.grace = time.Duration(*seconds) * time.Second
	}
	return err
}

// servedPorts lists the ports at which the replica's pod may be called: those that
// it declares, and those that the run's Services lead to.
func (r *replica) servedPorts() []int {
	ports := r.dialledPorts()
	for _, port := range r.workload.container.Ports {
		ports = append(ports, int(port.ContainerPort))
	}
	for _, entry := range r.options.History.Entries() {
		var service corev1.Service
		if entry.Change == nil || entry.Change.Kind != "Service" || entry.Change.Decode(&service) != nil || !r.workload.isSelectedBy(&service) {
			continue
		}
		for _, port := range service.Spec.Ports {
			if port.TargetPort.IntVal != 0 {
				ports = append(ports, int(port.TargetPort.IntVal))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
