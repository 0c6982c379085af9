package timeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
)

// ownManager is the field manager of the scenario's writes, and of the harness's.
const ownManager = "seatrial"

// stored is what an object says of who wrote it.
type stored struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta
	Spec     json.RawMessage
	Status   json.RawMessage
	// Source is an Event's.
	Source json.RawMessage
}

// storedOf is empty for an object that cannot be read, which then gives no evidence.
func storedOf(change *history.Change) (object stored) {
	if change != nil {
		_ = json.Unmarshal(change.Object, &object)
	}
	return object
}

func (s stored) isBound() bool {
	var spec struct{ NodeName string }
	return json.Unmarshal(s.Spec, &spec) == nil && spec.NodeName != ""
}

// editor names who created or updated an object without a request in the history.
func (w *writers) editor(entry history.Entry) *Writer {
	change := entry.Change
	before, after := storedOf(w.previous[entry.Seq].Change), storedOf(change)
	managers := touched(before.Metadata.ManagedFields, after.Metadata.ManagedFields)
	isOthers := func(m metav1.ManagedFieldsEntry) bool { return m.Manager != ownManager }
	finalizers := slices.DeleteFunc(slices.Clone(before.Metadata.Finalizers), func(name string) bool { return slices.Contains(after.Metadata.Finalizers, name) })
	switch {
	// A step's write that changed nothing is answered with the revision of another's.
	case slices.Contains(w.stepWrote().Revisions, change.Revision) && !slices.ContainsFunc(managers, isOthers):
		return w.byStep("")
	case isPublished(change.Key, after.Metadata):
		return &Writer{Name: endpointsController, Inference: "it publishes a Service's addresses"}
	case len(managers) > 0:
	case len(finalizers) > 0:
		return w.finalizer(change, finalizers)
	case len(after.Metadata.OwnerReferences) < len(before.Metadata.OwnerReferences) && !w.stepWrites():
		return &Writer{Name: garbageCollector, Inference: "it removes the references to owners that go"}
	case change.Type == history.Updated && isPod(change.Key) && !before.isBound() && after.isBound():
		return &Writer{Name: scheduler, Inference: "the pod was bound to a node"}
	case change.Type == history.Created && change.Kind == "ConfigMap" && change.Name == "kube-root-ca.crt":
		return &Writer{Name: harness, Inference: "it gives one to each namespace"}
	case change.Type == history.Created && change.Kind == "ServiceAccount" && change.Name == "default":
		return &Writer{Name: "the ServiceAccount controller", Inference: "it gives one to each namespace"}
	// An object that was applied with no fields never gets a record of managers.
	case len(after.Metadata.ManagedFields) == 0 && w.stepWrites():
		return w.byStep("the step was under way")
	default:
		managers = latestManagers(before, after)
	}

	var names, fieldManagers []string
	var writer *Writer
	for _, manager := range managers {
		if writer = w.behind(manager, change, after); !slices.Contains(names, writer.Name) {
			names, fieldManagers = append(names, writer.Name), append(fieldManagers, manager.Manager)
		}
	}
	if len(names) > 1 {
		writer = &Writer{Name: strings.Join(names, " or ")}
	}
	if writer != nil {
		writer.Inference = "the field manager is " + strings.Join(fieldManagers, " or ")
	}
	return writer
}

// touched returns the records of the managers that gained a field, or wrote in a later second than before.
func touched(before, after []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(after), func(now metav1.ManagedFieldsEntry) bool {
		return slices.ContainsFunc(before, func(was metav1.ManagedFieldsEntry) bool {
			return was.Manager == now.Manager && was.Operation == now.Operation && was.Subresource == now.Subresource &&
				was.Time.Equal(now.Time) && (reflect.DeepEqual(was.FieldsV1, now.FieldsV1) || fieldsOf(was).holds(fieldsOf(now)))
		})
	})
}

// fieldSet is a manager's fields, as a tree.
type fieldSet map[string]fieldSet

func fieldsOf(manager metav1.ManagedFieldsEntry) (fields fieldSet) {
	if encoded, err := json.Marshal(manager.FieldsV1); err == nil {
		_ = json.Unmarshal(encoded, &fields) // A record that cannot be read has no fields.
	}
	return fields
}

func (s fieldSet) holds(other fieldSet) bool {
	for name, members := range other {
		if own, ok := s[name]; !ok || !own.holds(members) {
			return false
		}
	}
	return true
}

// latestManagers are those who may have made an update that left no mark on their records, whose times are in whole seconds.
func latestManagers(before, after stored) []metav1.ManagedFieldsEntry {
	// Only a write to the status subresource changes a status, and it changes nothing else.
	ofStatus := !bytes.Equal(before.Status, after.Status)
	managers := slices.DeleteFunc(slices.Clone(after.Metadata.ManagedFields), func(m metav1.ManagedFieldsEntry) bool {
		return m.Time == nil || (m.Subresource == "status") != ofStatus
	})
	if len(managers) == 0 {
		return nil
	}
	latest := slices.MaxFunc(managers, func(x, y metav1.ManagedFieldsEntry) int { return x.Time.Compare(y.Time.Time) }).Time
	return slices.DeleteFunc(managers, func(m metav1.ManagedFieldsEntry) bool { return !m.Time.Equal(latest) })
}

// behind names who writes to an object as a field manager.
func (w *writers) behind(manager metav1.ManagedFieldsEntry, change *history.Change, object stored) *Writer {
	isStorage := change.Group == "" && strings.HasPrefix(change.Kind, "PersistentVolume")
	name := manager.Manager
	switch manager.Manager {
	case ownManager:
		switch {
		case change.Labels[history.HarnessLabel] == "true":
			name = harness
		case w.stepWrites():
			return w.byStep("")
		case w.step.Step == nil:
			name = "the scenario's set-up"
		default:
			name = harness
		}
	case "kubelet":
		if name = kubelet; isStorage {
			name = volumeBinder
		}
	case "kube-scheduler":
		name = scheduler
	case "cloud-controller-manager":
		name = "the node's load balancer"
	case "kube-apiserver":
		name = apiServer
	case "kube-controller-manager":
		if name = builtIn(manager, change, object); isStorage && change.Type == history.Updated {
			name = volumeBinder
		}
	}
	return &Writer{Name: name}
}

// builtIn tells apart the controllers that share the controller manager's name.
func builtIn(manager metav1.ManagedFieldsEntry, change *history.Change, object stored) string {
	var ofOwner string
	if owner := metav1.GetControllerOfNoCopy(&object.Metadata); owner != nil {
		ofOwner = controllerOf(*owner)
	}
	ofKind := controllerOf(metav1.OwnerReference{APIVersion: object.APIVersion, Kind: object.Kind})
	var source struct{ Component string }
	switch {
	case isEvent(change.Key) && json.Unmarshal(object.Source, &source) == nil && source.Component != "":
		return "the " + source.Component
	case isNamespace(change.Key):
		return namespaceController
	case manager.Subresource == "status":
		return cmp.Or(ofKind, manager.Manager)
	case change.Kind == "PersistentVolumeClaim" && slices.ContainsFunc(object.Metadata.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "Pod" }):
		return "the ephemeral volume controller"
	case change.Kind == "PersistentVolumeClaim":
		return "the StatefulSet controller"
	}
	return cmp.Or(ofOwner, ofKind, manager.Manager)
}
