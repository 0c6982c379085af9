package timeline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
)

// deletionStage is the part that a change has in its object's end. Each may have another writer.
type deletionStage int

const (
	noDeletion deletionStage = iota
	// deletionBegun removes an object that was not terminating, or makes it so.
	deletionBegun
	// graceEnded cuts short the grace period of a terminating pod.
	graceEnded
	// finalized removes a terminating object with its last finalizer.
	finalized
	// removed is the second half of a write that left an object no grace period and no finalizer.
	removed
)

// metadataOf is empty for an object that cannot be read, which then gives no evidence.
func metadataOf(change *history.Change) metav1.ObjectMeta {
	var object metav1.PartialObjectMetadata
	_ = json.Unmarshal(change.Object, &object)
	return object.ObjectMeta
}

func (b *builder) stageOf(entry history.Entry) deletionStage {
	change := entry.Change
	// Few changes are worth decoding.
	if change.Type != history.Deleted && (change.Type != history.Updated || !bytes.Contains(change.Object, []byte(`"deletionTimestamp"`))) {
		return noDeletion
	}
	now := metadataOf(change)
	if change.Type == history.Deleted {
		switch {
		case now.DeletionTimestamp == nil:
			return deletionBegun
		case len(now.Finalizers) > 0 || isNamespace(change.Key):
			return finalized
		case graceOf(now) > 0:
			return graceEnded
		}
		return removed
	}
	previous, ok := b.previous[entry.Seq]
	if !ok || now.DeletionTimestamp == nil {
		return noDeletion
	}
	switch before := metadataOf(previous.Change); {
	case before.DeletionTimestamp == nil:
		return deletionBegun
	case graceOf(now) < graceOf(before):
		return graceEnded
	}
	return noDeletion
}

func graceOf(metadata metav1.ObjectMeta) int64 {
	if metadata.DeletionGracePeriodSeconds == nil {
		return 0
	}
	return *metadata.DeletionGracePeriodSeconds
}

// deleter infers who began a deletion that no request and no step is known to have.
func (w *writers) deleter(entry history.Entry) *Writer {
	change, metadata := entry.Change, metadataOf(entry.Change)
	owners := metadata.OwnerReferences
	orphaned := len(owners) > 0 && !slices.ContainsFunc(owners, w.holdsDependents)
	owner := metav1.GetControllerOfNoCopy(&metadata)
	namespace, namespaceEnds := w.ending[history.Key{Kind: "Namespace", Name: change.Namespace}]
	definition, kindEnds := w.ending[history.Key{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: change.Resource + "." + change.Group}]
	switch {
	case w.stepNames(change) && !orphaned:
		return w.byStep("the step was under way, and names the object")
	case namespaceEnds:
		return &Writer{Name: namespaceController, Inference: "its namespace was terminating", Event: &namespace}
	case kindEnds:
		return &Writer{Name: apiServer, Inference: "its kind's definition was terminating", Event: &definition}
	case isPublished(change.Key, metadata) && orphaned:
		return &Writer{Name: endpointsController + " or " + garbageCollector, Inference: "its Service had been deleted", Event: w.endOf(owners[0])}
	case isPublished(change.Key, metadata):
		return &Writer{Name: endpointsController, Inference: "it publishes a Service's addresses"}
	case orphaned:
		return &Writer{Name: garbageCollector, Inference: fmt.Sprintf("its owner %s was gone, or waiting for it to go", nameOf(owners[0])), Event: w.endOf(owners[0])}
	case change.Group == "batch" && change.Kind == "Job" && bytes.Contains(change.Object, []byte(`"ttlSecondsAfterFinished"`)):
		return &Writer{Name: "the TTL-after-finished controller", Inference: "it has ttlSecondsAfterFinished"}
	case owner != nil && controllerOf(*owner) != "":
		return &Writer{Name: controllerOf(*owner), Inference: nameOf(*owner) + " controls it"}
	case change.Group == "" && change.Kind == "PersistentVolume":
		return &Writer{Name: volumeBinder, Inference: "it reclaims the volumes that have been released"}
	case isPod(change.Key):
		return &Writer{Name: "the pod garbage collector", Inference: "no step, controller under test or owner accounts for it"}
	}
	return nil
}

// holdsDependents reports whether an owner exists, and does not wait for its dependents to go.
func (w *writers) holdsDependents(owner metav1.OwnerReference) bool {
	last, seen := w.latest[string(owner.UID)]
	return seen && last.Change.Type != history.Deleted && !slices.Contains(metadataOf(last.Change).Finalizers, metav1.FinalizerDeleteDependents)
}

// endOf is the change by which an owner went, or began to.
func (w *writers) endOf(owner metav1.OwnerReference) *int {
	if last, seen := w.latest[string(owner.UID)]; seen {
		return &last.Seq
	}
	return nil
}

// stepNames reports whether the step under way is a deletion that may have chosen an object, and
// whose end does not say what it deleted: the history is the release's, or stops before that.
func (w *writers) stepNames(change *history.Change) bool {
	if w.step.Step == nil || w.step.Step.Verb != "delete" || len(w.wrote[w.step.Step.Index].Deletions) > 0 {
		return false
	}
	reference, _, _ := strings.Cut(strings.TrimPrefix(w.step.Step.Summary, "delete "), " ")
	kind, name, named := strings.Cut(strings.ToLower(reference), "/")
	kind, _, _ = strings.Cut(kind, ".")
	isKind := kind == strings.ToLower(change.Kind) || kind == change.Resource
	// A short name, such as "sts", is known only by what the step deletes first.
	if !isKind && !w.kinds[kind] {
		isKind = w.deletedKind == "" || w.deletedKind == change.Kind
	}
	if !isKind || named && name != strings.ToLower(change.Name) {
		return false
	}
	w.deletedKind = change.Kind
	return true
}

// finalizerOwners remove the finalizers that Kubernetes itself uses.
var finalizerOwners = map[string]string{
	metav1.FinalizerDeleteDependents:             garbageCollector,
	metav1.FinalizerOrphanDependents:             garbageCollector,
	"kubernetes.io/pvc-protection":               "the claim protection controller",
	"kubernetes.io/pv-protection":                volumeBinder,
	"batch.kubernetes.io/job-tracking":           "the Job controller",
	"customresourcecleanup.apiextensions.k8s.io": apiServer,
}

// finalizer infers who removed some finalizers, in one write.
func (w *writers) finalizer(change *history.Change, gone []string) *Writer {
	switch {
	case w.stepWrites() && w.stepMentions(change):
		return w.byStep("the step was under way, and names the object")
	case len(gone) == 1 && finalizerOwners[gone[0]] != "":
		return &Writer{Name: finalizerOwners[gone[0]], Inference: "the finalizer " + gone[0] + " is its own"}
	case len(gone) == 0 && isNamespace(change.Key):
		return &Writer{Name: namespaceController, Inference: "it finalizes namespaces"}
	case w.stepWrites():
		return w.byStep("the step was under way")
	}
	return nil
}

func nameOf(owner metav1.OwnerReference) string {
	return history.Key{Kind: owner.Kind, Name: owner.Name}.String()
}
