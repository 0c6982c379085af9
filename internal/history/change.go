package history

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Labels on the objects that the harness makes for itself.
const (
	// HarnessLabel, with the value "true", keeps an object from being chosen by a bare kind.
	HarnessLabel = "harness.seatrial.dev/owned"
	// RunLabel holds the namespace of the run that a cluster-scoped object belongs to.
	RunLabel = "harness.seatrial.dev/run"
)

// RunNamespacePrefix begins the name of each run's namespace.
const RunNamespacePrefix = "seatrial-"

// ChangeType says what became of an object.
type ChangeType string

// The types of change. Existing introduces an object that is older than the record.
const (
	Existing ChangeType = "existing"
	Created  ChangeType = "created"
	Updated  ChangeType = "updated"
	Deleted  ChangeType = "deleted"
)

// Key identifies an object, whatever its version.
type Key struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// GroupKind is the key's kind.
func (k Key) GroupKind() schema.GroupKind { return schema.GroupKind{Group: k.Group, Kind: k.Kind} }

// String gives the key as a scenario would write it: "pod/db-0".
func (k Key) String() string { return strings.ToLower(k.Kind) + "/" + k.Name }

// Change is one write to etcd.
type Change struct {
	Revision int64      `json:"revision"`
	Type     ChangeType `json:"type"`
	Key
	// Resource is the kind's plural, as in a request: "pods".
	Resource string            `json:"resource,omitempty"`
	UID      string            `json:"uid,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	// Object is the JSON that etcd holds, which has no resourceVersion.
	// For a deletion it is the last value that was stored. A finished run keeps only the
	// kind and the name of an Existing object outside its namespace that never changed.
	Object json.RawMessage `json:"object"`
}

// Decode fills a typed object, resourceVersion included.
func (c *Change) Decode(into metav1.Object) error {
	if err := utiljson.Unmarshal(c.Object, into); err != nil {
		return fmt.Errorf("decode %s at revision %d: %w", c.Key, c.Revision, err)
	}
	into.SetResourceVersion(strconv.FormatInt(c.Revision, 10))
	return nil
}

// Unstructured decodes a fresh copy of the object, resourceVersion included.
func (c *Change) Unstructured() (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := c.Decode(object); err != nil {
		return nil, err
	}
	return object, nil
}
