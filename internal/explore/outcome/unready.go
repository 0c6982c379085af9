package outcome

// Where the baselines rest with pods that are not ready, as when no application runs, the controller is in the middle of an
// operation. It may rightly put off whatever else there is to do.

// Unready is the Reason for what is not judged then.
const Unready Reason = "pods are not ready even without a fault, and a controller may rightly wait for them"

// RestsUnready reports whether the baselines have such pods at a checkpoint.
func (oracle *Oracle) RestsUnready(checkpoint int) bool {
	return checkpoint > 0 && oracle.checkpoints[checkpoint][0].count(isUnready) > 0
}

// AwaitsFirstPods reports whether a run has some of those pods and not all, as it would if each were made once the last is ready.
func (oracle *Oracle) AwaitsFirstPods(checkpoint int, s *Snapshot) bool {
	unready := state{Snapshot: s}.count(isUnready)
	return oracle.RestsUnready(checkpoint) && unready > 0 && unready < oracle.checkpoints[checkpoint][0].count(isUnready)
}

func isUnready(o *object) bool {
	phase := o.fields["status.phase"].text
	return o.Group == "" && o.Kind == "Pod" && o.otherNamespace == "" && (phase == "Pending" || phase == "Running") && o.fields[podReady].text != "True"
}
