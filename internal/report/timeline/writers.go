package timeline

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
)

// Writer is who made a change.
type Writer struct {
	Name string `json:"name"`
	// Inference is the evidence for a name that the history does not record. It is empty for one that it does.
	Inference string `json:"inference,omitempty"`
	// Event is the Seq of the step that wrote, or of the change that the writer acted on.
	Event *int `json:"event,omitempty"`
}

// The writers that several kinds of evidence lead to.
const (
	garbageCollector    = "the garbage collector"
	namespaceController = "the namespace controller"
	apiServer           = "the API server"
	harness             = "the harness"
	kubelet             = "the node's kubelet"
	scheduler           = "the node's scheduler"
	volumeBinder        = "the node's volume binder"
	endpointsController = "the node's endpoints controller"
)

// writers goes through a history in order, and names the writer of each change.
type writers struct {
	*builder
	// wrote holds what each step's end says of its writes, by index.
	wrote map[int]history.Writes
	// kinds holds the singular and the plural of each kind in the history.
	kinds map[string]bool
	found map[int]*Writer

	// step is the latest to have begun. The next begins only once the history has all of its changes.
	step history.Entry
	// deletedKind is that of the objects that the step seems to have deleted, and deleted the UIDs that it is known to have.
	deletedKind string
	deleted     map[string]bool
	// latest holds each object's last change by its UID, and ending the change that made one terminate.
	latest map[string]history.Entry
	ending map[history.Key]int
}

// findWriters gives the writers by their changes' Seq. A change for which there is no evidence has none.
func (b *builder) findWriters() map[int]*Writer {
	w := &writers{
		builder: b, wrote: map[int]history.Writes{}, kinds: map[string]bool{}, found: map[int]*Writer{},
		latest: map[string]history.Entry{}, ending: map[history.Key]int{},
	}
	for _, entry := range b.entries {
		if step := entry.Step; step != nil && step.Phase == history.Ended {
			w.wrote[step.Index] = step.Wrote
		} else if change := entry.Change; change != nil {
			w.kinds[strings.ToLower(change.Kind)], w.kinds[change.Resource] = true, true
		}
	}
	for _, entry := range b.entries {
		if entry.Step != nil && entry.Step.Phase == history.Began {
			w.step, w.deletedKind, w.deleted = entry, "", map[string]bool{}
		}
		change := entry.Change
		if change == nil {
			continue
		}
		stage := b.stageOf(entry)
		if change.Type != history.Existing {
			w.found[entry.Seq] = w.writerOf(entry, stage)
		}
		if w.latest[change.UID] = entry; change.Type == history.Deleted {
			delete(w.ending, change.Key)
		} else if stage == deletionBegun {
			w.ending[change.Key] = entry.Seq
		}
	}
	return w.found
}

func (w *writers) writerOf(entry history.Entry, stage deletionStage) *Writer {
	change := entry.Change
	request, requested := w.causes[entry.Seq]
	switch {
	case requested && !request.guessed:
		return &Writer{Name: request.Request.Party.String()}
	case w.stepDeleted(change, stage):
		delete(w.causes, entry.Seq)
		if stage == graceEnded {
			return w.byStep("the step deleted it while it was terminating")
		}
		return w.byStep("")
	case requested:
		return &Writer{Name: request.Request.Party.String(), Inference: "its request was under way at the time"}
	}
	switch stage {
	case deletionBegun:
		return w.deleter(entry)
	case graceEnded:
		return &Writer{Name: kubelet, Inference: "it removes a terminating pod once the containers have stopped"}
	case finalized:
		return w.finalizer(change, metadataOf(change).Finalizers)
	case removed:
		previous, ok := w.previous[entry.Seq]
		if !ok {
			return nil
		}
		if request, ok := w.causes[previous.Seq]; ok {
			w.causes[entry.Seq] = request
		}
		return w.found[previous.Seq]
	}
	return w.editor(entry)
}

// stepDeleted is true of the one change that a step's deletion of an object made.
func (w *writers) stepDeleted(change *history.Change, stage deletionStage) bool {
	if stage != deletionBegun && stage != graceEnded || w.deleted[change.UID] || !slices.Contains(w.stepWrote().Deletions, change.UID) {
		return false
	}
	w.deleted[change.UID] = true
	return true
}

func (w *writers) stepWrote() history.Writes {
	if w.step.Step == nil {
		return history.Writes{}
	}
	return w.wrote[w.step.Step.Index]
}

// stepWrites reports whether the step under way is one that creates or updates objects itself.
func (w *writers) stepWrites() bool {
	return w.step.Step != nil && (w.step.Step.Verb == "apply" || w.step.Step.Verb == "patch")
}

func (w *writers) stepMentions(change *history.Change) bool {
	return slices.Contains(strings.Fields(strings.ReplaceAll(w.step.Step.Summary, ",", " ")), change.String())
}

func (w *writers) byStep(inference string) *Writer {
	return &Writer{Name: "the step " + w.step.Step.Summary, Inference: inference, Event: new(w.step.Seq)}
}

// isPublished is true of the Endpoints and EndpointSlices that the node writes straight to etcd.
func isPublished(key history.Key, metadata metav1.ObjectMeta) bool {
	isEndpoints := key.Group == "" && key.Kind == "Endpoints" || key.Group == "discovery.k8s.io" && key.Kind == "EndpointSlice"
	return isEndpoints && len(metadata.ManagedFields) == 0
}

// controllerOf names the built-in controller of an owner's kind, if there is one.
func controllerOf(owner metav1.OwnerReference) string {
	switch owner.APIVersion + " " + owner.Kind {
	case "apps/v1 Deployment", "apps/v1 ReplicaSet", "apps/v1 StatefulSet", "apps/v1 DaemonSet", "batch/v1 Job", "batch/v1 CronJob",
		"v1 ReplicationController", "v1 ResourceQuota", "policy/v1 PodDisruptionBudget":
		return "the " + owner.Kind + " controller"
	}
	return ""
}
