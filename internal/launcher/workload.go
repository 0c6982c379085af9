package launcher

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// workload is how a controller would be deployed.
type workload struct {
	position   source.Position
	deployment *appsv1.Deployment
	// container is the controller's own, in the deployment's template.
	container *corev1.Container
	// companions are the ConfigMaps, Secrets and Services that came with it.
	companions []manifest.Object
	// installation is all that its manifests hold.
	installation []manifest.Object
}

// plainWorkload is for `inCluster` without `deployment`.
func (c *controller) plainWorkload() *workload {
	container := corev1.Container{Name: "manager", Image: cmp.Or(c.spec.Image, c.account)}
	for name, field := range map[string]string{"POD_NAME": "metadata.name", "POD_NAMESPACE": "metadata.namespace", "POD_IP": "status.podIP"} {
		container.Env = append(container.Env, corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: field}}})
	}
	slices.SortFunc(container.Env, func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: c.account}}
	deployment.Spec.Template.Annotations = map[string]string{node.UnguardedAnnotation: "true"}
	deployment.Spec.Template.Spec.Containers = []corev1.Container{container}
	return &workload{position: c.position, deployment: deployment, container: &deployment.Spec.Template.Spec.Containers[0]}
}

// readWorkload finds the controller in its `deployment`, which may be a whole installation.
func (c *controller) readWorkload() (*workload, error) {
	at := c.spec.Deployment
	objects, err := at.Objects()
	if err != nil {
		return nil, err
	}
	var candidates, companions []manifest.Object
	for _, object := range objects {
		switch {
		case object.IsWorkload():
			candidates = append(candidates, object)
		case object.Is("ConfigMap", "Secret", "Service"):
			companions = append(companions, object)
		}
	}
	if len(candidates) == 0 {
		return nil, at.Position.Errorf("%s holds no Deployment", at.Path)
	}
	chosen, names := chooseByName(candidates, c.name)
	if chosen == nil {
		return nil, at.Position.Errorf("%s deploys %s; give controller %s the name of the one that it is", at.Path, strings.Join(names, ", "), c.name)
	}
	w, err := workloadOf(*chosen, c.name)
	if err != nil {
		return nil, err
	}
	w.installation, w.companions = objects, companions
	return w, nil
}

func workloadOf(object manifest.Object, controller string) (w *workload, err error) {
	w = &workload{position: object.Position}
	if w.deployment, err = manifest.As[appsv1.Deployment](object); err != nil {
		return nil, err
	}
	if w.container = MainContainer(&w.deployment.Spec.Template, controller); w.container == nil {
		return nil, w.position.Errorf("%s has no containers", object.GetName())
	}
	return w, nil
}

// takeWorkload makes the controller the one that its `workload` deploys, and the server of the webhooks that lead there.
func (c *controller) takeWorkload() (err error) {
	named, installed := c.spec.Workload, c.options.Installed
	objects := installed.matching(func(manifest.Object) bool { return true })
	found := manifest.Workloads(objects, named.Name)
	if len(found) != 1 {
		return named.Position.Errorf("workload: `install` holds %s named %q", phrase.Count(len(found), "workload"), named.Name)
	}
	if c.workload, err = workloadOf(found[0], c.name); err != nil {
		return err
	}
	c.workload.installation = objects
	c.namespace, c.account = found[0].GetNamespace(), c.workload.account(defaultAccount)

	c.noteWhatDiffers()

	port := 0
	for _, hook := range manifest.Webhooks(slices.Concat(objects, installed.plan.definitions)) {
		if hook.Workload == nil || hook.Workload.Ref() != found[0].Ref() {
			continue
		}
		service := hook.Client.Service.Name
		switch {
		case c.spec.Webhook != nil:
		case hook.Port == 0:
			return hook.In.Position.Errorf("%s calls a port of service/%s that leads to no port of %s", hook.In.Ref(), service, found[0].Ref())
		case port != 0 && port != hook.Port:
			return named.Position.Errorf("workload: %s serves webhooks on the ports %d and %d, and a controller can serve them on only one", found[0].Ref(), port, hook.Port)
		}
		port, c.webhookServices = hook.Port, append(c.webhookServices, service)
	}
	if c.spec.Webhook == nil && port != 0 {
		c.serveWebhooksOn(port)
	}
	return nil
}

// noteWhatDiffers says what of its workload a controller runs without.
func (c *controller) noteWhatDiffers() {
	installed, first := c.options.Installed, c.replicas[0]
	pod, name := &c.workload.deployment.Spec.Template.Spec, c.workload.deployment.Name
	if why := installed.plan.Unshareable; why != "" {
		first.note("the run has a control plane of its own, since %s", why)
	}
	for _, other := range slices.Concat(pod.InitContainers, pod.Containers) {
		isInit := other.RestartPolicy == nil && slices.ContainsFunc(pod.InitContainers, func(c corev1.Container) bool { return c.Name == other.Name })
		if isInit {
			installed.site.Warn(c.workload.position, fmt.Sprintf("controller %s runs without %s, an init container of %s", c.name, other.Name, name))
		} else if other.Name != c.workload.container.Name {
			first.note("it runs without %s, a sidecar of %s", other.Name, name)
		}
	}
	if _, lost := argumentsOf(c.workload.container, c.spec, nil); lost && !c.spec.InContainer() {
		installed.site.Warn(c.workload.position, fmt.Sprintf("%s starts its program from a script, so controller %s gets no arguments from it; give them in `args`", name, c.name))
	}
}

// installs reports whether the installation has an object, given as kind/name.
func (l *Launcher) installs(ref string) bool {
	return len(l.options.Installed.matching(func(o manifest.Object) bool { return o.Ref() == ref })) > 0
}

// chooseByName takes the only object, or the one that has the name, or the only one whose name holds it.
func chooseByName(objects []manifest.Object, name string) (chosen *manifest.Object, names []string) {
	for _, object := range objects {
		names = append(names, object.GetName())
	}
	if at := slices.Index(names, name); at >= 0 {
		return &objects[at], names
	}
	if len(objects) > 1 {
		objects = slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return !strings.Contains(o.GetName(), name) })
	}
	if len(objects) != 1 {
		return nil, names
	}
	return &objects[0], names
}

// MainContainer returns the container that is the controller's own, or nil.
func MainContainer(template *corev1.PodTemplateSpec, controller string) *corev1.Container {
	containers := template.Spec.Containers
	for _, name := range []string{controller, template.Annotations["kubectl.kubernetes.io/default-container"], "manager", "operator", "controller"} {
		if at := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name }); at >= 0 {
			return &containers[at]
		}
	}
	if at := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name != "kube-rbac-proxy" }); at >= 0 {
		return &containers[at]
	}
	return nil
}

func (w *workload) account(otherwise string) string {
	spec := &w.deployment.Spec.Template.Spec
	return cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, otherwise)
}

// volumeOf returns nil if the template has no such volume.
func (w *workload) volumeOf(mount corev1.VolumeMount) *corev1.Volume {
	volumes := w.deployment.Spec.Template.Spec.Volumes
	if at := slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }); at >= 0 {
		return &volumes[at]
	}
	return nil
}

func (w *workload) isSelectedBy(service *corev1.Service) bool {
	selector := service.Spec.Selector
	return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(w.deployment.Spec.Template.Labels))
}
