package launcher

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// Installation is what a scenario's `install` holds beside its CRDs, and what that asks of a control plane.
type Installation struct {
	// Home is the namespace that it was written for.
	Home string
	// Unshareable says why it would not work as written in a run's namespace, beside other runs. It is empty if it would.
	Unshareable string
	// Confined says that the steps must work in its namespace, since its controller sees no other.
	Confined bool
	// Key is equal for installations that can share a control plane.
	Key string

	// objects have a namespace exactly if their kind has.
	objects []manifest.Object
	// definitions are its own CRDs.
	definitions []manifest.Object
	// workloads are those that controllers run as, as kind/name.
	workloads []string
}

// PlanInstallation works out an installation for a run that has the given CRDs. It returns nil for a scenario that has none.
func PlanInstallation(s *scenario.Scenario, crds []*apiextensionsv1.CustomResourceDefinition) (*Installation, error) {
	written := s.Installed()
	if len(written) == 0 {
		return nil, nil
	}
	n := &Installation{}
	for _, object := range written {
		if object.IsCRD() {
			n.definitions = append(n.definitions, object)
		} else {
			n.objects = append(n.objects, manifest.Object{Unstructured: object.DeepCopy(), Position: object.Position})
		}
	}
	var workloads []manifest.Object
	for _, c := range s.Controllers {
		if named := c.Spec.Preview().Workload; named != nil {
			workloads = append(workloads, manifest.Workloads(n.objects, named.Name)...)
		}
	}
	n.fillNamespaces(workloads, crds)
	roles, err := policyOf(n.objects)
	if err != nil {
		return nil, err
	}
	n.Confined = len(workloads) == 0
	for at, object := range workloads {
		w, err := workloadOf(object, "")
		if err != nil {
			return nil, err
		}
		granted := roles.boundTo(object.GetNamespace(), w.account(defaultAccount))
		n.workloads = append(n.workloads, object.Ref())
		n.Confined = n.Confined || at == 0 && (w.watchesOnly(n.Home) || !watchesEverywhere(granted[everywhere], crds))
		if slices.ContainsFunc(granted[everywhere], installsItself) {
			n.Unshareable = object.Ref() + " may write CRDs or webhook configurations"
		}
	}
	mover := manifest.NewMover(n.Home, "moved")
	for _, object := range n.objects {
		if n.Unshareable != "" {
			break
		} else if why := n.resistsSharing(object, mover); why != "" {
			n.Unshareable = object.Ref() + " " + why
		}
	}

	hash := sha256.New()
	for _, object := range n.objects {
		if isCommon(object) || isCopiedPerRun(object) {
			err = cmp.Or(err, json.NewEncoder(hash).Encode(object.Object))
		}
	}
	n.Key = string(hash.Sum(nil))
	return n, err
}

// fillNamespaces finds Home, and gives it to the objects that name no namespace.
func (n *Installation) fillNamespaces(workloads []manifest.Object, crds []*apiextensionsv1.CustomResourceDefinition) {
	hasNone := func(o manifest.Object) bool {
		return kinds.IsClusterScoped(o.GroupVersionKind().GroupKind().String(), crds)
	}
	var candidates []string
	for _, object := range slices.Concat(workloads, n.objects) {
		if object.IsWorkload() {
			candidates = append(candidates, object.GetNamespace())
		}
	}
	// Manifests that are meant for `kubectl apply -n` must still name it in their bindings.
	if roles, err := policyOf(n.objects); err == nil {
		for _, b := range roles.bindings {
			for _, subject := range b.Subjects {
				candidates = append(candidates, subject.Namespace)
			}
		}
	}
	for _, object := range n.objects {
		if !hasNone(object) {
			candidates = append(candidates, object.GetNamespace())
		}
	}
	n.Home = cmp.Or(append(candidates, metav1.NamespaceDefault)...)
	for _, object := range n.objects {
		if hasNone(object) {
			object.SetNamespace("")
		} else {
			object.SetNamespace(cmp.Or(object.GetNamespace(), n.Home))
		}
	}
}

// isCommon is true of the cluster-scoped objects that do nothing until they are named, which runs can have in common.
func isCommon(o manifest.Object) bool {
	return o.Is("ClusterRole."+rbacv1.GroupName, "PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io", "IngressClass.networking.k8s.io", "StorageClass.storage.k8s.io")
}

// isCopiedPerRun is true of those of which each run can have a copy, under another name, that concerns only its namespace.
func isCopiedPerRun(o manifest.Object) bool {
	return o.Is("ClusterRoleBinding."+rbacv1.GroupName) || isAdmissionPolicy(o) || o.IsWebhookConfiguration()
}

// resistsSharing says why other runs would feel an object, or why it would act otherwise in the steps' namespace.
func (n *Installation) resistsSharing(o manifest.Object, mover *manifest.Mover) string {
	moved, doubtful := mover.Move(o)
	namespace := o.GetNamespace()
	if o.Is("Namespace") {
		namespace = o.GetName()
	}
	switch {
	case namespace == metav1.NamespaceSystem, namespace != "" && namespace != n.Home:
		return "needs the namespace " + namespace
	case doubtful, isCommon(o) && !reflect.DeepEqual(o.Object, moved.Object):
		return "mentions the namespace " + n.Home
	case namespace == "" && !isCommon(o) && !isCopiedPerRun(o):
		return "concerns the whole cluster"
	case !n.Confined && (governsNamespace(o) || o.Is("Namespace") && n.hasLabelsThatAdmit(o)):
		return "would govern the steps' objects too"
	case holdsCertificate(o) && slices.ContainsFunc(n.objects, manifest.Object.IsWebhookConfiguration):
		return "may hold a certificate for the namespace " + n.Home
	}
	return ""
}

func governsNamespace(o manifest.Object) bool {
	selector, _, _ := unstructured.NestedMap(o.Object, "spec", "podSelector")
	return o.Is("ResourceQuota", "LimitRange") || o.Is("NetworkPolicy.networking.k8s.io") && len(selector) == 0
}

// hasLabelsThatAdmit reports whether a namespace's labels may decide what is let into it.
func (n *Installation) hasLabelsThatAdmit(namespace manifest.Object) bool {
	selectors := `"pod-security.kubernetes.io/enforce"`
	for _, object := range n.objects {
		if object.IsWebhookConfiguration() || isAdmissionPolicy(object) {
			text, _ := json.Marshal([]any{object.Object["webhooks"], object.Object["spec"]}) // They are JSON values.
			selectors += string(text)
		}
	}
	for label := range namespace.GetLabels() {
		if label != corev1.LabelMetadataName && strings.Contains(selectors, `"`+label+`"`) {
			return true
		}
	}
	return false
}

func holdsCertificate(o manifest.Object) bool {
	return o.Is("Secret") && (certificateWords.MatchString(o.GetName()) || strings.Contains(o.GetName(), "webhook") || o.Object["type"] == string(corev1.SecretTypeTLS))
}

// installsItself is true of a rule for a controller that writes its own CRDs or webhook configurations.
// A wildcard for the resource says nothing of what it means to do.
func installsItself(rule rbacv1.PolicyRule) bool {
	return anyOf(rule.APIGroups, admissionv1.GroupName, apiextensionsv1.GroupName, rbacv1.APIGroupAll) && anyOf(rule.Verbs, "create", "update", "patch", rbacv1.VerbAll) &&
		anyOf(rule.Resources, "mutatingwebhookconfigurations", "validatingwebhookconfigurations", "customresourcedefinitions")
}

// watchesEverywhere reports whether cluster-wide rules let a controller find its custom resources, or if it has none, anything.
func watchesEverywhere(rules []rbacv1.PolicyRule, crds []*apiextensionsv1.CustomResourceDefinition) bool {
	var groups []string
	for _, crd := range crds {
		groups = append(groups, crd.Spec.Group)
	}
	return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
		return anyOf(rule.Verbs, "list", "watch", rbacv1.VerbAll) && (len(groups) == 0 || anyOf(rule.APIGroups, append(groups, rbacv1.APIGroupAll)...))
	})
}

var watchedNamespace = regexp.MustCompile(`(?i)watch(ed)?[-_]?namespaces?(=(.*))?$`)

// watchesOnly reports whether the container is told to watch its own namespace.
func (w *workload) watchesOnly(home string) bool {
	return slices.ContainsFunc(w.container.Env, func(v corev1.EnvVar) bool {
		own := v.ValueFrom != nil && v.ValueFrom.FieldRef != nil && v.ValueFrom.FieldRef.FieldPath == "metadata.namespace"
		return watchedNamespace.MatchString(v.Name) && (own || v.Value == home)
	}) || slices.ContainsFunc(slices.Concat(w.container.Command, w.container.Args), func(arg string) bool {
		flag := watchedNamespace.FindStringSubmatch(arg)
		return flag != nil && (flag[3] == home || strings.HasPrefix(flag[3], "$("))
	})
}
