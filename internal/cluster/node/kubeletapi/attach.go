package kubeletapi

import (
	"context"
	"io"
	"iter"
	"net/http"
	"sync"

	"k8s.io/cri-streaming/pkg/streaming/remotecommand"

	"github.com/seatrial/seatrial/internal/history/logbook"
)

// serveAttach gives a container's output from its start, so that `kubectl run -i` misses none of it.
func serveAttach(w http.ResponseWriter, r *http.Request, pod Pod) {
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var a attachment
	name := r.PathValue("container")
	if a.input, a.once, err = pod.Input(name); err == nil {
		a.output, err = pod.Output(r.Context(), name, false, true)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer a.feeding.Wait()
	defer closeWithPod(r, pod)()
	remotecommand.ServeAttach(lingering{w}, r, &a, r.PathValue("pod"), "", name,
		options, idleTimeout, remotecommand.DefaultStreamCreationTimeout, remotecommand.SupportedStreamingProtocols)
}

type attachment struct {
	input  io.WriteCloser
	once   bool
	output iter.Seq[[]logbook.Line]
	// feeding ends with the connection, or with the container.
	feeding sync.WaitGroup
}

// AttachContainer returns once the container has exited. A stream that breaks is a client that has left, which is no error.
func (a *attachment) AttachContainer(_ context.Context, _, _, _ string, in io.Reader, out, _ io.WriteCloser, _ bool, _ <-chan remotecommand.TerminalSize) error {
	if in != nil && a.input != nil {
		a.feeding.Go(func() {
			_, _ = io.Copy(a.input, in)
			if a.once {
				a.input.Close()
			}
			// Input that nobody reads would hold up the connection's other streams.
			_, _ = io.Copy(io.Discard, in)
		})
	}
	for lines := range a.output {
		var text []byte
		for _, line := range lines {
			text = append(append(text, line.Text...), '\n')
		}
		if out == nil || len(text) == 0 {
			continue
		}
		if _, err := out.Write(text); err != nil {
			break
		}
	}
	return nil
}
