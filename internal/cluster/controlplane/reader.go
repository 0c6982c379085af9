package controlplane

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/history"
)

// reader does to a stored object what the API server does as it reads one, so
// that a check sees what a client would. Defaults are stored with every write,
// except those of a new object's status, which is dropped after they are applied.
//
// It holds the default status of each custom kind that has one.
type reader map[schema.GroupKind]json.RawMessage

func (r reader) serve(change *history.Change) (err error) {
	switch kind := change.GroupKind(); {
	case isCRD(change):
		err = r.serveCRD(change)
	case kind == schema.GroupKind{Kind: "PersistentVolumeClaim"}:
		if rest, isNew := bytes.CutSuffix(bytes.TrimSpace(change.Object), []byte(`"status":{}}`)); isNew {
			change.Object = slices.Concat(rest, []byte(`"status":{"phase":"Pending"}}`))
		}
	case r[kind] != nil:
		var fields map[string]json.RawMessage
		if err = json.Unmarshal(change.Object, &fields); err == nil && fields["status"] == nil {
			fields["status"] = r[kind]
			change.Object, err = json.Marshal(fields)
		}
	}
	if err != nil {
		return fmt.Errorf("read %s as it is stored: %w", change.Key, err)
	}
	return nil
}

func (r reader) serveCRD(change *history.Change) error {
	crd, err := upgradeCRD(change.Object)
	if err != nil {
		return err
	}
	kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
	delete(r, kind)
	for _, version := range crd.Spec.Versions {
		if version.Storage && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			r[kind] = withDefaults(nil, version.Schema.OpenAPIV3Schema.Properties["status"])
		}
	}
	change.Object, err = json.Marshal(crd)
	return err
}

// upgradeCRD undoes the API server's storing of definitions as v1beta1, a version that it no longer serves.
func upgradeCRD(stored []byte) (*apiextensionsv1.CustomResourceDefinition, error) {
	var kind metav1.TypeMeta
	if err := utiljson.Unmarshal(stored, &kind); err != nil {
		return nil, err
	}
	served := &apiextensionsv1.CustomResourceDefinition{}
	if kind.APIVersion != apiextensionsv1beta1.SchemeGroupVersion.String() {
		return served, utiljson.Unmarshal(stored, served)
	}
	var old apiextensionsv1beta1.CustomResourceDefinition
	var internal apiextensions.CustomResourceDefinition
	err := utiljson.Unmarshal(stored, &old)
	if err == nil {
		err = apiextensionsv1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&old, &internal, nil)
	}
	if err == nil {
		err = apiextensionsv1.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition(&internal, served, nil)
	}
	served.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind(kind.Kind))
	return served, err
}

// withDefaults fills in a value, which is nil if it is missing, from its schema.
func withDefaults(value json.RawMessage, props apiextensionsv1.JSONSchemaProps) json.RawMessage {
	if value == nil && props.Default != nil {
		value = props.Default.Raw
	}
	// Whatever was JSON can be encoded again.
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	if json.Unmarshal(value, &fields) == nil && fields != nil {
		for name, field := range props.Properties {
			if filled := withDefaults(fields[name], field); filled != nil {
				fields[name] = filled
			}
		}
		value, _ = json.Marshal(fields)
	} else if json.Unmarshal(value, &items) == nil && props.Items != nil && props.Items.Schema != nil {
		for i := range items {
			items[i] = withDefaults(items[i], *props.Items.Schema)
		}
		value, _ = json.Marshal(items)
	}
	return value
}
