package launcher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// launchLabel says which of a run's launchers made an object. An upgrade retires one, and starts the next.
const launchLabel = markerGroup + "/launch"

func (l *Launcher) launchName() string { return strconv.Itoa(l.launch) }

// Prebuild builds the Go controllers that a later Start is to have, so that an upgrade takes no longer than in a cluster.
func Prebuild(ctx context.Context, options Options) error {
	for _, named := range options.Controllers {
		if spec := named.Spec.Preview(); spec.Go != nil && !expr.HasTemplate(spec.Go.Path) {
			if _, err := options.Builder.build(ctx, *spec.Go, spec.Dir, isCovered(spec, options.Coverage)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Parties are all of its replicas.
func (l *Launcher) Parties() (parties []history.Party) {
	for _, r := range l.replicas() {
		parties = append(parties, r.party)
	}
	return parties
}

// KeepDown keeps every replica from being restarted.
func (l *Launcher) KeepDown() {
	for _, r := range l.replicas() {
		r.starting.Lock()
		r.down = true
		r.starting.Unlock()
	}
}

// Retire stops the controllers gracefully, and takes away their leases, rights and webhooks. Their
// Deployments stay for the next launcher to update, since a controller may have made one the owner of something.
func (l *Launcher) Retire(ctx context.Context) error {
	var stopping errgroup.Group
	for _, r := range l.replicas() {
		stopping.Go(func() error { return r.stop(ctx) })
	}
	if err := stopping.Wait(); err != nil {
		return err
	}
	for _, r := range l.replicas() {
		r.expireLeases()
	}
	if err := l.Close(); err != nil || l.client == nil {
		return err
	}
	admission, rbac := l.client.AdmissionregistrationV1(), l.client.RbacV1()
	removers := []func(context.Context, metav1.DeleteOptions, metav1.ListOptions) error{
		admission.ValidatingWebhookConfigurations().DeleteCollection, admission.MutatingWebhookConfigurations().DeleteCollection,
		rbac.ClusterRoleBindings().DeleteCollection, rbac.ClusterRoles().DeleteCollection,
	}
	if len(l.options.Installed.matching(isAdmissionPolicy)) > 0 {
		removers = append(removers, admission.ValidatingAdmissionPolicyBindings().DeleteCollection, admission.ValidatingAdmissionPolicies().DeleteCollection)
	}
	roles, err := rbac.Roles(metav1.NamespaceAll).List(ctx, l.own())
	if err != nil {
		return err
	}
	for _, role := range roles.Items {
		removers = append(removers, rbac.RoleBindings(role.Namespace).DeleteCollection, rbac.Roles(role.Namespace).DeleteCollection)
	}
	for _, remove := range removers {
		if err := remove(ctx, metav1.DeleteOptions{}, l.own()); err != nil {
			return fmt.Errorf("remove the old version's roles and webhooks: %w", err)
		}
	}
	return nil
}

// own chooses the objects that the launcher has made.
func (l *Launcher) own() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: labels.Set(l.withOwnLabels(nil)).String()}
}

// RemoveDeployments removes those of a retired launcher that the next has not taken over.
func (l *Launcher) RemoveDeployments(ctx context.Context) (err error) {
	for _, c := range l.controllers {
		if c.workload != nil {
			err = errors.Join(err, l.client.AppsV1().Deployments(c.namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, l.own()))
		}
	}
	return err
}

// inherit takes over from the launcher before it.
func (l *Launcher) inherit(previous *Launcher) {
	if previous != nil {
		l.launch, l.serving, l.servedNames, l.issued = previous.launch+1, previous.serving, previous.servedNames, previous.issued
		l.grants.Store(previous.grants.Load())
	}
}

// predecessor is the controller of the same name that an upgrade has replaced, or nil.
func (c *controller) predecessor() *controller {
	if previous := c.options.Previous; previous != nil {
		if at := slices.IndexFunc(previous.controllers, func(other *controller) bool { return other.name == c.name }); at >= 0 {
			return previous.controllers[at]
		}
	}
	return nil
}

// startsAtOnce is true too of a controller that a step had started before an upgrade.
func (c *controller) startsAtOnce() bool {
	was := c.predecessor()
	return c.spec.Autostart || was != nil && was.replicas[0].current.Load() != nil
}

// putDeployment creates a Deployment, or updates that of the controller's predecessor.
func (c *controller) putDeployment(ctx context.Context, deployment *appsv1.Deployment) error {
	deployments := c.client.AppsV1().Deployments(c.namespace)
	_, taken := deployments.Create(ctx, deployment, creation)
	if !apierrors.IsAlreadyExists(taken) || c.predecessor() == nil {
		return taken
	}
	stored, err := deployments.Get(ctx, deployment.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if stored.Spec.Template.Labels[controllerLabel] != objectName(c.name) {
		return taken
	}
	_, err = deployments.Update(ctx, deployment, metav1.UpdateOptions{FieldManager: fieldManager})
	return refusedUpgrade("deployment/"+deployment.Name, c.workload.position, err)
}

// updateCompanion makes the changes that lie between the predecessor's manifest of an object and its own.
func (c *controller) updateCompanion(ctx context.Context, object manifest.Object) error {
	was := c.predecessor()
	if was == nil || was.workload == nil {
		return nil
	}
	at := slices.IndexFunc(was.workload.companions, func(o manifest.Object) bool { return o.Ref() == object.Ref() })
	if at < 0 {
		return nil
	}
	// Each is created in the controller's namespace, whatever it names.
	old := manifest.Object{Unstructured: was.workload.companions[at].DeepCopy()}
	old.SetNamespace(object.GetNamespace())
	patch, err := patchBetween(old, object)
	if err == nil {
		err = c.client.CoreV1().RESTClient().Patch(types.MergePatchType).Namespace(c.namespace).Resource(strings.ToLower(object.GetKind())+"s").
			Name(object.GetName()).Param("fieldManager", fieldManager).Body(patch).Do(ctx).Error()
	}
	return refusedUpgrade(object.Ref(), object.Position, err)
}
