package controlplane

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/history"
)

// registry begins the key of every object: /registry/[GROUP/]RESOURCE/[NAMESPACE/]NAME.
const registry = "/registry/"

// irregular gives the resources of the built-in kinds that are stored under another name.
var irregular = map[schema.GroupKind]string{
	{Kind: "Node"}:                                "nodes",
	{Kind: "Service"}:                             "services",
	{Kind: "ReplicationController"}:               "replicationcontrollers",
	{Group: "networking.k8s.io", Kind: "Ingress"}: "ingresses",
}

// header is the part of a stored object that identifies it.
type header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string            `json:"name"`
		Namespace string            `json:"namespace"`
		UID       string            `json:"uid"`
		Labels    map[string]string `json:"labels"`
	} `json:"metadata"`
}

// decode returns no change for the API server's own bookkeeping, such as which node ports are taken.
func decode(stored *mvccpb.KeyValue) (*history.Change, error) {
	path, isObject := strings.CutPrefix(string(stored.Key), registry)
	if !isObject || strings.HasPrefix(path, "ranges/") || strings.HasPrefix(path, "masterleases/") || strings.HasPrefix(path, "peerserverleases/") {
		return nil, nil
	}
	var h header
	if err := utiljson.Unmarshal(stored.Value, &h); err != nil {
		return nil, fmt.Errorf("the API server did not store %s as JSON: %w", stored.Key, err)
	}
	change := &history.Change{
		Revision: stored.ModRevision,
		Type:     history.Updated,
		Key: history.Key{
			Group: schema.FromAPIVersionAndKind(h.APIVersion, h.Kind).Group, Kind: h.Kind,
			Namespace: h.Metadata.Namespace, Name: h.Metadata.Name,
		},
		UID:    h.Metadata.UID,
		Labels: h.Metadata.Labels,
		Object: json.RawMessage(stored.Value),
	}
	if stored.CreateRevision == stored.ModRevision {
		change.Type = history.Created
	}
	if change.Resource = irregular[change.GroupKind()]; change.Resource == "" {
		path = strings.TrimSuffix(path, "/"+change.Name)
		if change.Namespace != "" {
			path = strings.TrimSuffix(path, "/"+change.Namespace)
		}
		change.Resource = path[strings.LastIndexByte(path, '/')+1:]
	}
	return change, nil
}
