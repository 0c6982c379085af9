package probe

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/internal/host/sleep"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/projection"
)

// userAgent is how some servers tell a probe from a client.
const userAgent = "kube-probe/1"

// notRun is the outcome of a probe that could not be made, as when its program is missing.
type notRun struct{ error }

// try makes a probe once.
func (w *Watch) try(ctx context.Context, kind Kind, probe *corev1.Probe) (err error) {
	timeout := seconds(max(probe.TimeoutSeconds, 1))
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
	defer cancel()
	address := func(port intstr.IntOrString) netip.AddrPort {
		return netip.AddrPortFrom(w.target.Address, uint16(Port(w.target.Container, port)))
	}
	switch {
	case probe.Exec != nil:
		err = w.run(ctx, probe.Exec.Command)
	case probe.HTTPGet != nil:
		err = w.get(ctx, probe.HTTPGet, address(probe.HTTPGet.Port))
	case probe.TCPSocket != nil:
		err = w.connect(ctx, address(probe.TCPSocket.Port))
	case probe.GRPC != nil:
		err = w.checkHealth(ctx, probe.GRPC, address(intstr.FromInt32(probe.GRPC.Port)))
	}
	if err == nil {
		w.target.Passed.kinds.Store(kind, true)
	}
	return err
}

func (w *Watch) run(ctx context.Context, command []string) error {
	for w.frozen.Load() && ctx.Err() == nil {
		_ = sleep.For(ctx, 50*time.Millisecond) // ctx is looked at below.
	}
	var output head
	code, err := 0, ctx.Err()
	if err == nil {
		code, err = w.target.Exec(ctx, w.expand(command), cri.Streams{Out: &output, Err: &output})
	}
	switch said := strings.TrimSpace(strings.ToValidUTF8(string(output), "")); {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("command %q %w", command, context.Cause(ctx))
	case err != nil:
		return notRun{err}
	case code != 0 && said != "":
		return fmt.Errorf("command %q exits with %d: %s", command, code, said)
	case code != 0:
		return fmt.Errorf("command %q exits with %d", command, code)
	}
	return nil
}

// head keeps the beginning of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const mostBytes = 512
	*h = append(*h, p[:min(len(p), mostBytes-len(*h))]...)
	return len(p), nil
}

// expand replaces $(VAR) as a kubelet does in a probe: by the values that the pod writes out.
func (w *Watch) expand(command []string) []string {
	written := projection.Environment{}
	for _, variable := range w.target.Container.Env {
		written[variable.Name] = variable.Value
	}
	return written.ExpandAll(command)
}

func (w *Watch) connect(ctx context.Context, address netip.AddrPort) error {
	conn, err := w.target.Dial(ctx, address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func (w *Watch) get(ctx context.Context, action *corev1.HTTPGetAction, address netip.AddrPort) error {
	// Of two headers with this name, the first is sent.
	action = action.DeepCopy()
	action.HTTPHeaders = append(action.HTTPHeaders, corev1.HTTPHeader{Name: "User-Agent", Value: userAgent})
	code, err := Get(ctx, action, address, func(ctx context.Context) (net.Conn, error) { return w.target.Dial(ctx, address) })
	if err != nil {
		return fmt.Errorf("get %q from %s: %w", action.Path, address, err)
	}
	if code < http.StatusOK || code >= http.StatusBadRequest {
		return fmt.Errorf("HTTP probe failed with statuscode: %d", code)
	}
	return nil
}

func (w *Watch) checkHealth(ctx context.Context, action *corev1.GRPCAction, address netip.AddrPort) error {
	client, err := grpc.NewClient("passthrough:///"+address.String(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithUserAgent(userAgent),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return w.target.Dial(ctx, address) }),
	)
	if err != nil {
		return notRun{err}
	}
	defer client.Close()
	request := &grpc_health_v1.HealthCheckRequest{}
	if action.Service != nil {
		request.Service = *action.Service
	}
	switch answer, err := grpc_health_v1.NewHealthClient(client).Check(ctx, request); {
	case status.Code(err) == codes.Unimplemented:
		return fmt.Errorf("this server does not implement the grpc health protocol (grpc.health.v1.Health): %w", err)
	case err != nil:
		return fmt.Errorf("health rpc probe failed: %w", err)
	case answer.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING:
		return fmt.Errorf("service unhealthy (responded with %q)", answer.GetStatus())
	}
	return nil
}
