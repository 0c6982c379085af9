package apps

import (
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

var (
	appKind         = v1.GroupVersion.WithKind("App")
	operationKind   = v1.GroupVersion.WithKind("AppOperation")
	clusterKind     = v1.GroupVersion.WithKind("MySQLCluster")
	deploymentKind  = appsv1.SchemeGroupVersion.WithKind("Deployment")
	statefulSetKind = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	podKind         = corev1.SchemeGroupVersion.WithKind("Pod")
)

func newScheme() (*runtime.Scheme, error) {
	s := runtime.NewScheme()
	return s, errors.Join(v1.AddToScheme(s), appsv1.AddToScheme(s), corev1.AddToScheme(s), networkingv1.AddToScheme(s))
}

// newMapper knows the few kinds in use, which spares each run a discovery.
func newMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range []schema.GroupVersionKind{
		appKind, operationKind, clusterKind, deploymentKind, statefulSetKind, podKind,
		corev1.SchemeGroupVersion.WithKind("ConfigMap"),
		corev1.SchemeGroupVersion.WithKind("Service"),
		corev1.SchemeGroupVersion.WithKind("Event"),
		networkingv1.SchemeGroupVersion.WithKind("Ingress"),
	} {
		mapper.Add(kind, meta.RESTScopeNamespace)
		// A cache for one namespace asks for the scope of a list by the list's own kind.
		mapper.Add(kind.GroupVersion().WithKind(kind.Kind+"List"), meta.RESTScopeNamespace)
	}
	return mapper
}

// connect returns a client that always asks the API server, and a cache that
// has yet to start. What the cache returns is shared, and must not be changed.
func connect(config *rest.Config, options Options) (client.Client, cache.Cache, error) {
	scheme, err := newScheme()
	if err != nil {
		return nil, nil, err
	}
	bounded := rest.CopyConfig(config)
	bounded.Timeout = options.requestTimeout
	live, err := client.New(bounded, client.Options{Scheme: scheme, Mapper: newMapper()})
	if err != nil {
		return nil, nil, fmt.Errorf("make the API client: %w", err)
	}

	ours, err := labels.Parse(v1.LabelApp)
	if err != nil {
		return nil, nil, err
	}
	settings := cache.Options{
		Scheme:                       scheme,
		Mapper:                       newMapper(),
		ReaderFailOnMissingInformer:  true,
		DefaultTransform:             cache.TransformStripManagedFields(),
		DefaultUnsafeDisableDeepCopy: new(true),
		ByObject: map[client.Object]cache.ByObject{
			new(appsv1.Deployment):  {Label: ours},
			new(appsv1.StatefulSet): {Label: ours},
			podMetadata():           {Label: ours},
		},
	}
	if options.Namespace != "" {
		settings.DefaultNamespaces = map[string]cache.Config{options.Namespace: {}}
	}
	cached, err := cache.New(config, settings)
	if err != nil {
		return nil, nil, fmt.Errorf("make the cache: %w", err)
	}
	return live, cached, nil
}

// podMetadata stands for pods, of which it only matters whether they exist.
func podMetadata() *metav1.PartialObjectMetadata {
	pod := new(metav1.PartialObjectMetadata)
	pod.SetGroupVersionKind(podKind)
	return pod
}
