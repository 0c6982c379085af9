package node_test

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/scenario"
)

var protocols = []string{"SPDY", "WebSocket"}

func (r *rig) subresource(pod, name string) *rest.Request {
	return r.typed.CoreV1().RESTClient().Post().Namespace(r.namespace).Resource("pods").Name(pod).SubResource(name)
}

func (r *rig) exec(protocol, pod, input string, command ...string) (stdout, stderr string, err error) {
	url := r.subresource(pod, "exec").VersionedParams(&corev1.PodExecOptions{Command: command, Stdin: input != "", Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
	executor := must(remotecommand.NewSPDYExecutor(r.Config(), http.MethodPost, url))
	if protocol == "WebSocket" {
		executor = must(remotecommand.NewWebSocketExecutor(r.Config(), http.MethodGet, url.String()))
	}
	var out, errOut bytes.Buffer
	options := remotecommand.StreamOptions{Stdout: &out, Stderr: &errOut}
	if input != "" {
		options.Stdin = strings.NewReader(input)
	}
	err = executor.StreamWithContext(r.ctx, options)
	return out.String(), errOut.String(), err
}

// forward returns the URL of a local port that leads to a pod's.
func (r *rig) forward(protocol, pod string, port int) string {
	url := r.subresource(pod, "portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(r.Config())
	r.Expect(err).NotTo(HaveOccurred())
	dialer := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	if protocol == "WebSocket" {
		dialer = must(portforward.NewSPDYOverWebsocketDialer(url, r.Config()))
	}
	listening, ended := make(chan struct{}), make(chan error, 1)
	forwarder := must(portforward.NewOnAddresses(dialer, []string{"127.0.0.1"}, []string{fmt.Sprintf("0:%d", port)}, r.ctx.Done(), listening, io.Discard, io.Discard))
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case <-listening:
		r.t.Cleanup(func() { <-ended }) //nolint:errcheck // it ends with the test
	case err := <-ended:
		r.t.Fatalf("forward over %s: %v", protocol, err)
	}
	return fmt.Sprintf("http://127.0.0.1:%d/", must(forwarder.GetPorts())[0].Local)
}

func TestExecRunsBesideAProcess(t *testing.T) {
	r := newRig(t, onHost)
	r.applyPod("a", `containers: [{name: main, image: host, command: [sleep, "600"], env: [{name: WHO, value: me}]}]`)
	await(r, "a", ready)
	for _, protocol := range protocols {
		stdout, stderr, err := r.exec(protocol, "a", "typed", "sh", "-c", "cat; echo $WHO >&2; exit 3")
		r.Expect([]string{stdout, stderr}).To(Equal([]string{"typed", "me\n"}), protocol)
		r.Expect(err).To(HaveField("Code", 3), protocol)
	}
}

func TestAStubGivesScriptedExecAnswersOrSaysThatItHasNone(t *testing.T) {
	r := newRig(t, scenario.PodRule{Exec: []scenario.StubExec{{Matches: "^ctl status", Stdout: "fine"}, {Matches: "^ctl", ExitCode: 64}}})
	r.applyPod("a", one)
	await(r, "a", ready)
	for _, protocol := range protocols {
		stdout, _, err := r.exec(protocol, "a", "", "ctl", "status")
		r.Expect(stdout, err).To(Equal("fine"), protocol)
		_, _, err = r.exec(protocol, "a", "unread", "ctl", "join")
		r.Expect(err).To(HaveField("Code", 64), protocol)
		_, stderr, err := r.exec(protocol, "a", "", "ls", "/")
		r.Expect(err).To(HaveOccurred(), protocol)
		r.Expect(stderr).To(ContainSubstring(`is a stub with no answer to the command "ls /"`), protocol)
	}
	r.Expect(r.lines(node.LogSource)).To(ContainElement(ContainSubstring("add one to `exec`")))

	r.Expect(r.tenant.Kill(r.ctx, "a", node.KillOptions{Down: true})).To(Succeed())
	_, _, err := r.exec("SPDY", "a", "", "ctl", "status")
	r.Expect(err).To(MatchError(ContainSubstring("container not found")))
}

func TestPortForwardReachesProcessesAndStubs(t *testing.T) {
	r := newRig(t, serves, scenario.PodRule{Pod: "stub", HTTP: []scenario.StubHTTP{{Port: 80, Body: "scripted"}}})
	r.applyPod("process", serverContainer)
	r.applyPod("stub", one)
	await(r, "process", ready)
	await(r, "stub", ready)
	for _, protocol := range protocols {
		r.Expect(fetch(r.forward(protocol, "process", 18462), nil)).To(Equal("200 from process"), protocol)
		r.Expect(fetch(r.forward(protocol, "stub", 80), nil)).To(Equal("200 scripted"), protocol)
	}
}

func TestLogsAreThoseOfOneStartOfAContainer(t *testing.T) {
	r := newRig(t, onHost)
	r.applyPod("a", `volumes: [{name: work, emptyDir: {}}]
containers: [{name: main, image: host, volumeMounts: [{name: work, mountPath: /w}], command: [sh, -c, 'printf x >> /w/n; echo start; cat /w/n; echo; exec sleep 600']}]`)
	logs := func(options corev1.PodLogOptions) *rest.Request {
		return r.typed.CoreV1().Pods(r.namespace).GetLogs("a", &options)
	}
	await(r, "a", ready)
	r.Expect(logs(corev1.PodLogOptions{Previous: true}).Do(r.ctx).Error()).To(MatchError(ContainSubstring("previous terminated container")))

	stream := must(logs(corev1.PodLogOptions{Follow: true}).Stream(r.ctx))
	defer stream.Close()
	followed := bufio.NewReader(stream)
	r.Expect(followed.ReadString('x')).To(Equal("start\nx"))
	r.Expect(r.tenant.Kill(r.ctx, "a", node.KillOptions{})).To(Succeed())
	r.Expect(io.ReadAll(followed)).To(BeEquivalentTo("\n"))

	r.awaitLine("pod/a/main", "xx")
	await(r, "a", ready)
	r.Expect(logs(corev1.PodLogOptions{}).DoRaw(r.ctx)).To(BeEquivalentTo("start\nxx\n"))
	r.Expect(logs(corev1.PodLogOptions{Previous: true}).DoRaw(r.ctx)).To(BeEquivalentTo("start\nx\n"))
	r.Expect(logs(corev1.PodLogOptions{LimitBytes: ptr.To[int64](3)}).DoRaw(r.ctx)).To(BeEquivalentTo("sta"))
	r.Expect(logs(corev1.PodLogOptions{TailLines: ptr.To[int64](1), Timestamps: true}).DoRaw(r.ctx)).To(MatchRegexp(`^\d{4}-\S+Z xx\n$`))
}

func TestTheKubeletAnswersNobodyButTheAPIServer(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one)
	machine := must(r.typed.CoreV1().Nodes().Get(r.ctx, await(r, "a", ready).Spec.NodeName, metav1.GetOptions{}))
	url := fmt.Sprintf("https://127.0.0.1:%d/containerLogs/%s/a/main", machine.Status.DaemonEndpoints.KubeletEndpoint.Port, r.namespace)
	r.Expect(fetch(url, &tls.Config{InsecureSkipVerify: true})).Error().To(HaveOccurred())
	r.Expect(r.typed.CoreV1().Pods(r.namespace).GetLogs("a", &corev1.PodLogOptions{}).DoRaw(r.ctx)).To(BeEmpty())
}
