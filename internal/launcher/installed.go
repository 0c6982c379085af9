package launcher

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/cluster/certmanager"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Site is the part of a run that an installation is put into.
type Site struct {
	Client dynamic.Interface
	Kinds  *kinds.Catalog
	// Namespace is the run's, and Isolated says that no other run uses the control plane.
	Namespace string
	Isolated  bool
	// CertManager is nil in a run that has none.
	CertManager *certmanager.Manager
	// Previous is the installation that an upgrade replaces, if any.
	Previous *Installed
	Warn     func(at source.Position, message string)
}

// Installed is an installation in one run. A nil one has no objects.
type Installed struct {
	site Site
	plan *Installation
	// objects are as they are created.
	objects []manifest.Object
}

// stage is when an object is created.
type stage int

const (
	// Install goes through these, in order.
	namespaceStage stage = iota
	settingStage
	customStage
	podStage
	// The launcher gives a controller's workload a stand-in, and points webhooks at it.
	launcherStage
	policyStage
	// startedStage comes once the controllers have started.
	startedStage
)

// Install creates what has to be there before the controllers start, and Start does the rest. The
// installation stays in its own namespace where it can, and is otherwise moved to the run's.
func (n *Installation) Install(ctx context.Context, site Site) (*Installed, error) {
	if n == nil {
		return nil, nil
	}
	home := site.Namespace
	if site.Isolated && !n.Confined {
		home = n.Home
	}
	i, mover := &Installed{site: site, plan: n}, manifest.NewMover(n.Home, home)
	namespaces := map[string]source.Position{}
	for _, written := range n.objects {
		object, _ := mover.Move(written)
		i.mark(object)
		if secret := secretOf(object); secret != "" && site.CertManager != nil && len(n.workloads) > 0 {
			serveFrom(site.CertManager, object.GetNamespace(), secret)
		}
		i.objects, namespaces[object.GetNamespace()] = append(i.objects, object), object.Position
	}
	if err := i.createAll(ctx, namespaceStage); err != nil {
		return nil, err
	}
	// As `helm install --create-namespace` does.
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		if name == "" || name == site.Namespace {
			continue
		}
		namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}}
		if err := i.create(ctx, manifest.Object{Unstructured: namespace, Position: namespaces[name]}); err != nil {
			return nil, err
		}
	}
	return i, i.createAll(ctx, settingStage, customStage, podStage)
}

// mark keeps an object apart from those of the steps, and of other runs. A custom resource
// gets no label: it is under test, and its controller may hand its labels on.
func (i *Installed) mark(object manifest.Object) {
	// An object that was copied from a cluster has these, and a new one may not.
	object.SetResourceVersion("")
	object.SetUID("")
	object.SetManagedFields(nil)
	if i.isCustom(object) || object.Is("Pod") {
		return
	}
	labels := map[string]string{history.HarnessLabel: "true"}
	maps.Copy(labels, object.GetLabels())
	// The launcher does the same for webhook configurations, wherever they come from.
	if !i.site.Isolated && isCopiedPerRun(object) && !object.IsWebhookConfiguration() {
		labels[history.RunLabel] = i.site.Namespace
		object.SetName(object.GetName() + "." + i.site.Namespace)
		confinePolicy(object, i.site.Namespace)
	}
	object.SetLabels(labels)
}

// isCustom reports whether the installation itself defines the object's kind.
func (i *Installed) isCustom(object manifest.Object) bool {
	return slices.Contains(manifest.APIVersions(i.plan.definitions), object.GetAPIVersion()+"/"+object.GetKind())
}

func (i *Installed) stageOf(o manifest.Object) stage {
	event := "install"
	if i.site.Previous != nil {
		event = "upgrade"
	}
	switch {
	case o.Is("Namespace"):
		return namespaceStage
	case o.IsWebhookConfiguration(), o.IsWorkload() && slices.Contains(i.plan.workloads, o.Ref()):
		return launcherStage
	case isAdmissionPolicy(o):
		return policyStage
	case o.IsHook("post-"+event) && !o.IsHook("pre-"+event) && o.GroupVersionKind().Group != rbacv1.GroupName && !o.Is("ServiceAccount"), i.needsConversion(o):
		return startedStage
	case i.isCustom(o):
		return customStage
	case makesPods(o):
		return podStage
	}
	return settingStage
}

func makesPods(o manifest.Object) bool {
	return o.IsWorkload() || o.Is("Pod", "ReplicaSet.apps", "Job.batch", "CronJob.batch")
}

// needsConversion reports whether only a controller's webhook can turn the object into what is stored.
func (i *Installed) needsConversion(o manifest.Object) bool {
	return i.isCustom(o) && slices.ContainsFunc(manifest.Webhooks(i.plan.definitions), func(hook manifest.Webhook) bool {
		return slices.Contains(manifest.APIVersions([]manifest.Object{hook.In}), o.GetAPIVersion()+"/"+o.GetKind()) && hook.In.StorageVersion() != o.GroupVersionKind().Version
	})
}

// matching gives the objects that pass a test.
func (i *Installed) matching(test func(manifest.Object) bool) []manifest.Object {
	if i == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(i.objects), func(o manifest.Object) bool { return !test(o) })
}

func (i *Installed) createAll(ctx context.Context, stages ...stage) error {
	for _, now := range stages {
		objects := i.matching(func(o manifest.Object) bool { return i.stageOf(o) == now })
		slices.SortStableFunc(objects, func(a, b manifest.Object) int { return cmp.Compare(hookWeight(a), hookWeight(b)) })
		for _, object := range objects {
			if err := i.create(ctx, object); err != nil {
				return err
			}
		}
	}
	return nil
}

// create does not apply on the server's side, which refuses some of what kubectl and Helm take, such as a variable that is set twice.
func (i *Installed) create(ctx context.Context, object manifest.Object) error {
	resource, _, err := i.site.Kinds.Resource(object.GroupVersionKind())
	if err != nil {
		return object.Position.Errorf("%s: %w", object.Ref(), err)
	}
	client := i.site.Client.Resource(resource).Namespace(object.GetNamespace())
	if done, err := i.upgrade(ctx, client, object); done || err != nil {
		return err
	}
	created, err := client.Create(ctx, object.Unstructured, metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict})
	if _, unknown, found := strings.Cut(fmt.Sprint(err), "strict decoding error: "); found {
		i.site.Warn(object.Position, fmt.Sprintf("%s: the API server drops the %s", object.Ref(), unknown))
		created, err = client.Create(ctx, object.Unstructured, creation)
	}
	if err == nil && runsAsHook(object) {
		return i.awaitHook(ctx, client, manifest.Object{Unstructured: created, Position: object.Position})
	}
	if apierrors.IsAlreadyExists(err) && isCommon(object) && !i.site.Isolated {
		return nil
	} else if apierrors.IsAlreadyExists(err) {
		patch, unwritable := object.MarshalJSON()
		_, err = client.Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
		err = cmp.Or(unwritable, err)
	}
	switch {
	case err == nil:
		return nil
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsForbidden(err):
		return object.Position.Errorf("%s: %w", object.Ref(), err)
	}
	return fmt.Errorf("%s: install %s: %w", object.Position, object.Ref(), err)
}
