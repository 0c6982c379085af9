package node_test

import (
	"os"
	"strconv"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func TestAProcessGetsItsOwnEnvironmentAlone(t *testing.T) {
	r := newRig(t, onHost)
	r.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {MODE: fast}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}
---
{apiVersion: v1, kind: Service, metadata: {name: my-db}, spec: {ports: [{port: 5432}]}}`)
	r.applyPod("a", `restartPolicy: Never
containers:
- name: main
  image: host
  command: [env]
  resources: {limits: {memory: 64Mi}}
  envFrom: [{prefix: APP_, configMapRef: {name: settings}}]
  env:
  - {name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password}}}
  - {name: OPTIONAL, valueFrom: {secretKeyRef: {name: absent, key: k, optional: true}}}
  - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
  - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
  - {name: JOINED, value: $(APP_MODE)/$(PASSWORD)/$(UNSET)/$$(IP)}`)
	pod := await(r, "a", inPhase(corev1.PodSucceeded))
	r.Expect(r.lines("pod/a/main")).To(And(
		ContainElements("HOSTNAME=a", "APP_MODE=fast", "PASSWORD=hunter2", "IP="+pod.Status.PodIP, "MEMORY=64",
			"JOINED=fast/hunter2/$(UNSET)/$(IP)", "MY_DB_SERVICE_PORT=5432"),
		Not(ContainElement(HavePrefix("OPTIONAL="))),
		Not(ContainElement("HOME="+os.Getenv("HOME"))),
	))
}

func TestVolumesShowObjectsAndFollowThemExceptThroughASubPath(t *testing.T) {
	r := newRig(t, onHost)
	r.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {colour: red}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}`)
	r.applyPod("a", `volumes:
- {name: config, configMap: {name: config}}
- {name: login, secret: {secretName: login, items: [{key: password, path: deep/p}]}}
- {name: self, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}
containers:
- name: main
  image: host
  volumeMounts:
  - {name: config, mountPath: /config}
  - {name: config, mountPath: /etc/colour, subPath: colour}
  - {name: login, mountPath: /login}
  - {name: self, mountPath: /self}
  command: [sh, -c, 'while :; do echo `+"`cat /config/colour` `cat /etc/colour` `cat /login/deep/p` `cat $SEATRIAL_ROOT/self/labels`"+`; sleep 0.05; done']`)
	r.awaitLine("pod/a/main", `red red hunter2 app="a"`)
	r.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {colour: blue}}`)
	r.awaitLine("pod/a/main", `blue red hunter2 app="a"`)
}

func TestAProcessHasATokenOfItsServiceAccount(t *testing.T) {
	r := newRig(t, onHost)
	r.applyPod("a", `containers: [{name: main, image: host, command: [sh, -c, 'cat /var/run/secrets/kubernetes.io/serviceaccount/token; echo; exec sleep 600']}]`)
	r.awaitLine("pod/a/main", ".")
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: r.lines("pod/a/main")[0]}}
	review = must(r.typed.AuthenticationV1().TokenReviews().Create(r.ctx, review, metav1.CreateOptions{}))
	r.Expect(review.Status.User.Username).To(Equal("system:serviceaccount:" + r.namespace + ":default"))
}

func TestARulesCommandTakesThePlaceOfTheImages(t *testing.T) {
	r := newRig(t, scenario.PodRule{Runtime: "process", Command: []string{"echo", "$(HOSTNAME)", "$(SEATRIAL_ARGS)"}})
	r.applyPod("a", "restartPolicy: Never\ncontainers: [{name: main, image: app, command: [/absent], args: [-x, z]}]")
	await(r, "a", inPhase(corev1.PodSucceeded))
	r.Expect(r.lines("pod/a/main")).To(Equal([]string{"a -x z"}))
}

func TestACommandThatDoesNotExistEndsTheRunAtItsRule(t *testing.T) {
	r := newRig(t, scenario.PodRule{Position: source.Position{File: "s.yaml", Line: 7}, Runtime: "process", Command: []string{"no-such-program"}})
	r.applyPod("a", one)
	await(r, "a", waitingFor("RunContainerError"))
	r.tenant.Close()
	r.Expect(r.failures).To(Receive(MatchError(And(ContainSubstring("s.yaml:7"), ContainSubstring(`"no-such-program": executable file not found`)))))
	for len(r.failures) > 0 {
		<-r.failures //nolint:errcheck // each further try failed in the same way
	}
}

func TestATerminationMessageReachesTheStatus(t *testing.T) {
	r := newRig(t, onHost)
	r.applyPod("a", `restartPolicy: Never
containers:
- {name: file, image: host, command: [sh, -c, 'printf written > /dev/termination-log']}
- {name: log, image: host, terminationMessagePolicy: FallbackToLogsOnError, command: [sh, -c, 'echo logged; exit 4']}`)
	statuses := await(r, "a", inPhase(corev1.PodFailed)).Status.ContainerStatuses
	r.Expect(statuses[0].State.Terminated.Message).To(Equal("written"))
	r.Expect(statuses[1].State.Terminated).To(And(HaveField("Message", "logged\n"), HaveField("ExitCode", int32(4))))
}

func TestAProcessIsReadyOnceItsProbePasses(t *testing.T) {
	r := newRig(t, onHost)
	r.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}}`)
	r.applyPod("a", `volumes: [{name: flags, configMap: {name: flags}}]
containers:
- {name: main, image: host, command: [sleep, "600"], volumeMounts: [{name: flags, mountPath: /flags}], readinessProbe: {exec: {command: [test, -f, /flags/go]}}}`)
	r.awaitLine(node.LogSource, "container main of pod/a is not ready")
	r.Expect(r.pod("a")).NotTo(Satisfy(ready))
	r.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {go: ""}}`)
	await(r, "a", ready)
}

func TestClosingATenantLeavesNoProcessAndNoFile(t *testing.T) {
	r := newRig(t, onHost)
	r.applyPod("a", `containers: [{name: main, image: host, command: [sh, -c, 'trap "" TERM; echo $$$$; pwd; exec sleep 600']}]`)
	r.Eventually(func() []string { return r.lines("pod/a/main") }).Should(HaveLen(2))
	pid, dir := must(strconv.Atoi(r.lines("pod/a/main")[0])), r.lines("pod/a/main")[1]
	r.Expect(dir).To(BeADirectory())
	r.tenant.Close()
	r.Expect(syscall.Kill(pid, 0)).To(MatchError(syscall.ESRCH))
	r.Expect(dir).NotTo(BeAnExistingFile())
}
