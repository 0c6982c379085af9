package kubeletapi

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"k8s.io/cri-streaming/pkg/streaming/portforward"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"

	"github.com/seatrial/seatrial/internal/runtime/cri"
)

const (
	// idleTimeout is the kubelet's default.
	idleTimeout = 4 * time.Hour
	// cannotExecute is a shell's exit code for a command that it could not run.
	cannotExecute = 126
)

func serveExec(w http.ResponseWriter, r *http.Request, pod Pod) {
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	container, err := pod.Container(r.PathValue("container"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer closeWithPod(r, pod)()
	remotecommand.ServeExec(lingering{w}, r, executor{container}, r.PathValue("pod"), "", r.PathValue("container"), r.URL.Query()["command"],
		options, idleTimeout, remotecommand.DefaultStreamCreationTimeout, remotecommand.SupportedStreamingProtocols)
}

// session is for a request whose connection is upgraded.
func session(serve podHandler) podHandler {
	return func(w http.ResponseWriter, r *http.Request, pod Pod) {
		unlessStranded(r.Context(), func() { serve(w, r, pod) })
	}
}

// strandedAfter is ample for a session to end once its request has.
const strandedAfter = 2 * time.Second

// unlessStranded serves a session, and gives up on it once it has outlived its request. If a client dies while its
// streams are being opened, spdystream waits for ever before the first write, and closing the connection does not wake it.
func unlessStranded(ctx context.Context, serve func()) {
	served := make(chan struct{})
	go func() {
		defer close(served)
		serve()
	}()
	select {
	case <-served:
		return
	case <-ctx.Done():
	}
	select {
	case <-served:
	case <-time.After(strandedAfter):
	}
}

type executor struct{ container cri.Container }

func (e executor) ExecInContainer(ctx context.Context, _, _, _ string, command []string, in io.Reader, out, errOut io.WriteCloser,
	_ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	code, err := e.container.Exec(ctx, command, cri.Streams{In: in, Out: out, Err: errOut})
	if err != nil && errOut != nil {
		// The library would also print the error on the harness's own terminal.
		fmt.Fprintln(errOut, err)
		code, err = cannotExecute, nil
	}
	if err == nil && code != 0 {
		return utilexec.CodeExitError{Err: fmt.Errorf("exit code %d", code), Code: code}
	}
	return err
}

func servePortForward(w http.ResponseWriter, r *http.Request, pod Pod) {
	options, err := portforward.NewV4Options(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	defer closeWithPod(r, pod)()
	// The library's connections end with this call, but not by its context.
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	portforward.ServePortForward(w, r, forwarder{ctx, pod}, r.PathValue("pod"), "", options,
		idleTimeout, remotecommand.DefaultStreamCreationTimeout, portforward.SupportedProtocols)
}

type forwarder struct {
	ctx context.Context
	pod Pod
}

func (f forwarder) PortForward(_ context.Context, _, _ string, port int32, stream io.ReadWriteCloser) error {
	conn, err := f.pod.Dial(f.ctx, port)
	if err != nil {
		return err
	}
	defer context.AfterFunc(f.ctx, func() { conn.Close() })()
	// A broken copy is the end of a connection, which either side may cause.
	var upstream sync.WaitGroup
	upstream.Go(func() {
		_, _ = io.Copy(conn, stream)
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.CloseWrite()
		}
	})
	_, _ = io.Copy(stream, conn)
	conn.Close()
	stream.Close()
	upstream.Wait()
	return nil
}
