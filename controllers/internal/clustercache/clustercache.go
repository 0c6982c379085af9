// Package clustercache confines a cache to MySQLClusters and what belongs to them.
package clustercache

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// Options returns those of a cache that holds every MySQLCluster, and of other
// kinds only the objects that bear a cluster's label. An empty namespace is all of them.
func Options(namespace string) cache.Options {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(v1.AddToScheme, corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme, policyv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	labelled, err := labels.Parse(v1.LabelCluster)
	utilruntime.Must(err)
	options := cache.Options{
		Scheme:               scheme,
		DefaultLabelSelector: labelled,
		DefaultTransform:     cache.TransformStripManagedFields(),
		ByObject:             map[client.Object]cache.ByObject{&v1.MySQLCluster{}: {Label: labels.Everything()}},
	}
	if namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	return options
}

// ClusterOf returns the cluster that an object's label names.
func ClusterOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetLabels()[v1.LabelCluster]}
}
