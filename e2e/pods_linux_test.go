package e2e_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/procfs"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/host/userns"
	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
	"github.com/seatrial/seatrial/sim"
)

func TestPodsRunFromTheirImages(t *testing.T) {
	t.Parallel()
	host := newPodHost(t)
	host.add(t, "variants.tar", imagetest.Archive(t,
		boxImage(t, "variant.invalid/numeric", image.Config{User: "1234:77"}),
		boxImage(t, "variant.invalid/named", image.Config{User: "app"}),
		boxImage(t, "variant.invalid/signal", image.Config{StopSignal: "SIGUSR1"}),
	))
	args := []string{"run", "--jobs", "4", "pods"}
	if lack := userns.Mapped().Lack; lack == nil {
		args = append(args, "several-ids.yaml")
	} else {
		t.Run("several ids", func(t *testing.T) { t.Skip(lack) })
	}
	host.command(t, args...).Finish(t).Want(t, 0)
}

const servedFromGo = `
images: {box.invalid/box: {root: %q}}
pods: [{runtime: container}]
before:
  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, labels: {app: web}}
    spec:
      containers: [{name: main, image: box.invalid/box, command: [/dialled-box, serve, ":8080", hello], readinessProbe: {tcpSocket: {port: 8080}}}]
`

func TestAGoTestDialsAContainerAndFreezesAllThatRunsInIt(t *testing.T) {
	t.Parallel()
	needContainers(t)
	g := NewWithT(t)
	env, err := sim.Start(t.Context(), sim.Options{YAML: fmt.Sprintf(servedFromGo, boxRoot(t, "dialled-box"))})
	succeed(t, err)
	defer func() { g.Expect(env.Stop()).To(Succeed()) }()
	succeed(t, env.Do(`[{expect: pod/web, condition: Ready}, {expect: endpoints/web, cel: "has(self.subsets[0].addresses)"}]`))

	var pod corev1.Pod
	var service corev1.Service
	key := client.ObjectKey{Namespace: env.Namespace(), Name: "web"}
	succeed(t, env.Client().Get(t.Context(), key, &pod))
	succeed(t, env.Client().Get(t.Context(), key, &service))
	inside := &http.Client{Transport: &http.Transport{DialContext: env.DialContext, DisableKeepAlives: true}}
	g.Expect(bodyAt(inside, pod.Status.PodIP+":8080")).To(Equal("hello"))
	g.Expect(bodyAt(inside, service.Spec.ClusterIP+":80")).To(Equal("hello"))

	g.Expect(startKubectl(t, env, "exec", "web", "--", "/dialled-box", "serve", "127.0.0.1:9090", "executed")).To(Equal("serving 127.0.0.1:9090\n"))
	var forwarded string
	_, err = fmt.Sscanf(startKubectl(t, env, "port-forward", "--address", "127.0.0.1", "web", ":9090"), "Forwarding from %s", &forwarded)
	succeed(t, err)
	outside := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	g.Expect(bodyAt(outside, forwarded)).To(Equal("executed"))

	self, err := procfs.Self()
	succeed(t, err)
	boxes := slices.DeleteFunc(cli.Descendants(t, self.PID), func(p procfs.ProcStat) bool { return p.Comm != "dialled-box" })
	succeed(t, env.Do("freeze: pod/web"))
	g.Expect(statesOf(t, boxes)).To(Equal([]string{"T", "T"}))
	succeed(t, env.Do("resume: pod/web"))
	g.Expect(bodyAt(outside, forwarded)).To(Equal("executed"))
	succeed(t, env.Do("[{freeze: pod/web}, {delete: pod/web, grace: 1s}]"))
	g.Expect(alive(boxes)).To(BeEmpty())
}

func bodyAt(client *http.Client, address string) (string, error) {
	response, err := client.Get("http://" + address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// startKubectl returns the first line that kubectl prints, and lets it run until the test ends.
func startKubectl(t *testing.T, env *sim.Env, args ...string) string {
	t.Helper()
	kubectl, err := tools.Find(t.Context(), tools.Kubectl, tools.Options{})
	succeed(t, err)
	kubeconfig, err := env.Kubeconfig()
	succeed(t, err)
	command := exec.CommandContext(t.Context(), kubectl, append([]string{"--kubeconfig", kubeconfig, "--cache-dir", t.TempDir()}, args...)...)
	output, err := command.StdoutPipe()
	succeed(t, err)
	command.Stderr = command.Stdout
	succeed(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	succeed(t, err)
	return line
}

func statesOf(t *testing.T, processes []procfs.ProcStat) (states []string) {
	t.Helper()
	for _, then := range processes {
		process, err := procfs.NewProc(then.PID)
		succeed(t, err)
		now, err := process.Stat()
		succeed(t, err)
		states = append(states, now.State)
	}
	return states
}
