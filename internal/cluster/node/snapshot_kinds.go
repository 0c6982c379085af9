package node

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	snapshotGroup = "snapshot.storage.k8s.io"
	snapshotKind  = "VolumeSnapshot"
	contentKind   = "VolumeSnapshotContent"
	classKind     = "VolumeSnapshotClass"

	defaultSnapshotClass = "snapshot.storage.kubernetes.io/is-default-class"
	deletePolicy         = "Delete"
)

var (
	snapshotVersion  = schema.GroupVersion{Group: snapshotGroup, Version: "v1"}
	snapshotResource = snapshotVersion.WithResource("volumesnapshots")
	contentResource  = snapshotVersion.WithResource("volumesnapshotcontents")
)

// These are the fields of the three kinds that the node reads or writes.
type (
	volumeSnapshot struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			Source struct {
				Claim   string `json:"persistentVolumeClaimName"`
				Content string `json:"volumeSnapshotContentName"`
			} `json:"source"`
			Class string `json:"volumeSnapshotClassName"`
		} `json:"spec"`
		Status snapshotStatus `json:"status"`
	}
	snapshotStatus struct {
		Content      string             `json:"boundVolumeSnapshotContentName,omitempty"`
		CreationTime *metav1.Time       `json:"creationTime,omitempty"`
		ReadyToUse   bool               `json:"readyToUse"`
		RestoreSize  *resource.Quantity `json:"restoreSize,omitempty"`
		// Error is written even when nil, so that a patch removes it.
		Error *snapshotError `json:"error"`
	}
	snapshotError struct {
		Message string      `json:"message"`
		Time    metav1.Time `json:"time"`
	}

	snapshotContent struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			DeletionPolicy string `json:"deletionPolicy"`
			Driver         string `json:"driver"`
			Source         struct {
				VolumeHandle   string `json:"volumeHandle,omitempty"`
				SnapshotHandle string `json:"snapshotHandle,omitempty"`
			} `json:"source"`
			Class    string                 `json:"volumeSnapshotClassName,omitempty"`
			Snapshot corev1.ObjectReference `json:"volumeSnapshotRef"`
		} `json:"spec"`
		Status contentStatus `json:"status,omitzero"`
	}
	contentStatus struct {
		SnapshotHandle string `json:"snapshotHandle"`
		// CreationTime is in nanoseconds since 1970.
		CreationTime int64 `json:"creationTime"`
		ReadyToUse   bool  `json:"readyToUse"`
		RestoreSize  int64 `json:"restoreSize"`
	}

	snapshotClass struct {
		metav1.ObjectMeta `json:"metadata"`
		Driver            string `json:"driver"`
		DeletionPolicy    string `json:"deletionPolicy"`
	}
)

// SnapshotCRDs define the kinds of volume snapshots. They check only that what is required is there.
func SnapshotCRDs() []*apiextensionsv1.CustomResourceDefinition {
	type props = apiextensionsv1.JSONSchemaProps
	object := func(required ...string) props {
		return props{Type: "object", XPreserveUnknownFields: new(true), Required: required}
	}
	withSpec := func(required ...string) props {
		return props{Type: "object", Required: []string{"spec"}, Properties: map[string]props{"spec": object(required...), "status": object()}}
	}
	define := func(kind, plural string, scope apiextensionsv1.ResourceScope, root props) *apiextensionsv1.CustomResourceDefinition {
		version := apiextensionsv1.CustomResourceDefinitionVersion{
			Name: snapshotVersion.Version, Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root},
		}
		if _, hasStatus := root.Properties["status"]; hasStatus {
			version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
		}
		return &apiextensionsv1.CustomResourceDefinition{
			TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
			ObjectMeta: metav1.ObjectMeta{
				Name:        plural + "." + snapshotGroup,
				Annotations: map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, a stand-in for tests"},
			},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: snapshotGroup, Scope: scope, Versions: []apiextensionsv1.CustomResourceDefinitionVersion{version},
				Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, ListKind: kind + "List", Plural: plural, Singular: strings.ToLower(kind)},
			},
		}
	}
	return []*apiextensionsv1.CustomResourceDefinition{
		define(snapshotKind, snapshotResource.Resource, apiextensionsv1.NamespaceScoped, withSpec("source")),
		define(contentKind, contentResource.Resource, apiextensionsv1.ClusterScoped, withSpec("deletionPolicy", "driver", "source", "volumeSnapshotRef")),
		define(classKind, "volumesnapshotclasses", apiextensionsv1.ClusterScoped, object("deletionPolicy", "driver")),
	}
}
