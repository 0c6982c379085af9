package launcher_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/certificate"
	"github.com/seatrial/seatrial/internal/host/sandbox"
	"github.com/seatrial/seatrial/internal/launcher/rebind"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

var machines struct {
	once sync.Once
	node *node.Node
	err  error
}

// newPodBench is newBench with a node to run pods.
func newPodBench(t *testing.T, text string) *bench {
	t.Helper()
	if err := sandbox.Check(); err != nil {
		t.Skip(err)
	}
	b, cluster := newBench(t, text), planetest.Shared(t)
	machines.once.Do(func() {
		machines.node, machines.err = node.Start(context.Background(), node.Options{Plane: cluster.Plane, Dir: filepath.Join(cluster.Dir, "node")})
	})
	b.must(machines.err)
	o := b.options
	tenant := machines.node.Attach(node.Tenancy{Namespace: o.Namespace, History: o.History, Logs: o.Logs, Fabric: o.Fabric, Fail: o.Fail})
	t.Cleanup(tenant.Close)
	b.options.Hosts, b.options.RedirectPorts = tenant.Hosts, tenant.RedirectPorts
	return b
}

func TestAControllerInClusterReachesTheAPIByItsServiceAccount(t *testing.T) {
	t.Parallel()
	b := newPodBench(t, `controllers: {op: {command: [sh, -c, 'rm ~/.kube/config; exec "$@"', sh, OPERATOR], inCluster: true}}`)
	b.must(b.launch())
	b.works("a")
}

func TestEachReplicaInClusterHasAPodOfADeployment(t *testing.T) {
	t.Parallel()
	b := newPodBench(t, `controllers: {op: {command: [./show], inCluster: true, replicas: 2, autostart: false}}
-- show --
#!/bin/sh
echo "I am $POD_NAME $(uname -n) $POD_NAMESPACE $(cat /var/run/secrets/kubernetes.io/serviceaccount/namespace) $(id -u) $(ls)"
exec sleep 600
`)
	b.must(b.launch())
	for _, party := range []history.Party{first, "controller/op/1"} {
		b.must(b.Start(t.Context(), party))
		got := b.awaitLine(party, "I am ")
		name, _, _ := strings.Cut(got, " ")
		if want := fmt.Sprintf("%s %[1]s %s %[2]s %d show", name, b.options.Namespace, os.Getuid()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		pod, err := b.client.CoreV1().Pods(b.options.Namespace).Get(t.Context(), name, metav1.GetOptions{})
		b.must(err)
		if pod.Annotations[node.StandInAnnotation] != party.String() || pod.Labels[history.HarnessLabel] != "true" || metav1.GetControllerOf(pod).Kind != "ReplicaSet" {
			t.Errorf("the pod of %s is %+v", party, pod.ObjectMeta)
		}
	}
}

const installation = `
-- install.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: op-system}
data: {level: high}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dashboard}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: my-op, namespace: op-system}
spec:
  selector: {matchLabels: {app: op}}
  template:
    metadata: {labels: {app: op}}
    spec:
      serviceAccountName: manager
      nodeSelector: {no-such: label}
      priorityClassName: no-such-class
      containers:
        - {name: kube-rbac-proxy, image: proxy, args: [--wrong]}
        - name: main
          image: op:v1
          command: [/manager, run]
          args: [--level=$(LEVEL)]
          env:
            - {name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: level}}}
            - {name: ACCOUNT, valueFrom: {fieldRef: {fieldPath: spec.serviceAccountName}}}
            - {name: COLOUR, value: red}
          volumeMounts:
            - {name: settings, mountPath: /seatrial-test/settings}
            - {name: settings, mountPath: /etc/seatrial-test.conf, subPath: level}
            - {name: certs, mountPath: /tmp/k8s-metrics-server/metrics-certs}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: settings}}
        - {name: certs, secret: {secretName: metrics-server-cert}}
        - {name: scratch, emptyDir: {}}
`

func TestADeploymentSuppliesArgumentsEnvironmentAndVolumes(t *testing.T) {
	t.Parallel()
	b := newPodBench(t, `controllers: {op: {command: [./show], deployment: install.yaml, args: [--last], env: {COLOUR: blue}, autostart: false}}
-- show --
#!/bin/sh
echo "got $* $ACCOUNT $COLOUR $(cat /etc/seatrial-test.conf)" $(ls /tmp/k8s-metrics-server/metrics-certs)
until grep -q low /seatrial-test/settings/level; do sleep 0.01; done
echo "it changed"
exec sleep 600`+installation)
	b.must(b.launch())
	b.must(b.Start(t.Context(), first))
	if got, want := b.awaitLine(first, "got "), "run --level=high --last manager blue high ca.crt tls.crt tls.key"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"level": "low"}}
	_, err := b.client.CoreV1().ConfigMaps(b.options.Namespace).Update(t.Context(), settings, metav1.UpdateOptions{})
	b.must(err)
	b.awaitLine(first, "it changed")
	for _, path := range []string{"/seatrial-test", "/etc/seatrial-test.conf", "/tmp/k8s-metrics-server"} {
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("%s was made on the host", path)
		}
	}
}

func TestADeploymentThatCannotBeUsedIsAMistakeInTheScenario(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`controllers: {x: {func: operator, deployment: install.yaml}}` + installation:                                                       "deploys dashboard, my-op; give controller x the name",
		`controllers: {dashboard: {func: operator, deployment: install.yaml}}` + installation:                                               "install.yaml:6:1: dashboard has no containers",
		`controllers: {op: {func: operator, deployment: install.yaml}}` + strings.Replace(installation, "name: settings", "name: other", 1): `configmap "settings" not found; add what it lacks to ` + "`before`",
		`controllers: {op: {func: operator, deployment: hooks.yaml}}` + hooks:                                                               "holds no Deployment",
		`controllers: {op: {func: operator, inCluster: true}}`:                                                                              "cannot have `inCluster`",
	} {
		b := newBench(t, text)
		err := b.failure()
		if invalid := new(source.Error); !errors.As(err, &invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNamesOfServicesAndTheirPodsResolveInCluster(t *testing.T) {
	t.Parallel()
	b := newPodBench(t, `controllers: {op: {command: [./look], inCluster: true, autostart: false}}
-- look --
#!/bin/sh
grep -qx 'hosts: files' /etc/nsswitch.conf || exit 1
for name in web web.$POD_NAMESPACE.svc db-0.db.$POD_NAMESPACE.svc.cluster.local db; do
  until address=$(getent hosts $name); do sleep 0.01; done
  echo "$name: ${address%% *}"
done
exec sleep 600
`)
	b.must(b.launch())
	b.must(b.Start(t.Context(), first))
	namespace, labels, ports := b.options.Namespace, map[string]string{"app": "db"}, []corev1.ServicePort{{Port: 8000}}
	services := b.client.CoreV1().Services(namespace)
	web, err := services.Create(t.Context(), &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.ServiceSpec{Ports: ports}}, metav1.CreateOptions{})
	b.must(err)
	_, err = services.Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "db"}, Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: labels, Ports: ports},
	}, metav1.CreateOptions{})
	b.must(err)
	_, err = b.client.AppsV1().StatefulSets(namespace).Create(t.Context(), &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: "db"},
		Spec: appsv1.StatefulSetSpec{ServiceName: "db", Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "db"}}},
		}},
	}, metav1.CreateOptions{})
	b.must(err)

	got := []string{
		b.awaitLine(first, "web: "), b.awaitLine(first, "web."+namespace+".svc: "),
		b.awaitLine(first, "db-0.db."+namespace+".svc.cluster.local: "), b.awaitLine(first, "db: "),
	}
	pod, err := b.client.CoreV1().Pods(namespace).Get(t.Context(), "db-0", metav1.GetOptions{})
	b.must(err)
	if want := []string{web.Spec.ClusterIP, web.Spec.ClusterIP, pod.Status.PodIP, pod.Status.PodIP}; fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAControllersOwnServiceLeadsToItWhereverItsPortHasGone(t *testing.T) {
	t.Parallel()
	if !rebind.Available() {
		t.Skip("binds cannot be moved on this host")
	}
	port := fixedPort(t)
	text := `controllers: {op: {command: [OPERATOR], deployment: install.yaml}}
-- install.yaml --
{apiVersion: v1, kind: Service, metadata: {name: op}, spec: {selector: {app: op}, ports: [{port: ` + port + `}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: op}
spec: {template: {metadata: {labels: {app: op}}, spec: {containers: [{name: op, image: op, args: ["-plain=127.0.0.1:` + port + `"]}]}}}
`
	for range 2 {
		b := newPodBench(t, text)
		b.must(b.launch())
		service, err := b.client.CoreV1().Services(b.options.Namespace).Get(t.Context(), "op", metav1.GetOptions{})
		b.must(err)
		response, err := http.Get("http://" + service.Spec.ClusterIP + ":" + port + "/metrics")
		b.must(err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		b.must(err)
		b.wantText("the answer", string(body), b.options.Namespace)
	}
}

// ownCertificates deploys a controller that fills a Secret of its manifests with a certificate, and serves that.
const ownCertificates = `webhooks: [hooks.yaml], controllers: {op: {
  command: [sh, -c, 'until test -e "$0/tls.key"; do sleep 0.01; done; exec "$@"', /tmp/k8s-webhook-server/serving-certs, OPERATOR],
  args: ["-secure=127.0.0.1:${{ port('w') }}"], webhook: {port: "${{ port('w') }}"},
  deployment: install.yaml, autostart: false}}
-- install.yaml --
{apiVersion: v1, kind: Secret, metadata: {name: webhook-cert}}
---
{apiVersion: v1, kind: Service, metadata: {name: op-webhooks}, spec: {selector: {app: op}, ports: [{port: 8443}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: op}
spec:
  template:
    metadata: {labels: {app: op}}
    spec:
      containers: [{name: op, image: op, volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs}]}]
      volumes: [{name: cert, secret: {secretName: webhook-cert}}]`

func TestAControllerThatMakesItsOwnCertificatesIsCalledByItsServicesName(t *testing.T) {
	t.Parallel()
	shared := newPodBench(t, ownCertificates+hooks)
	shared.wantText("the error of a shared run", explain(shared.failure()), "makes its own webhook certificates", "set `isolation: cluster`")

	// The webhooks leave the other tests' objects alone.
	b := newPodBench(t, ownCertificates+strings.ReplaceAll(hooks, "    sideEffects",
		"    matchConditions: [{name: mine, expression: \"request.name.endsWith('own')\"}]\n    sideEffects"))
	b.options.Isolated = true
	b.must(b.launch())
	own, err := certificate.New("own", "op-webhooks."+b.options.Namespace+".svc")
	b.must(err)
	_, err = b.client.CoreV1().Secrets(b.options.Namespace).Update(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "webhook-cert"}, Data: map[string][]byte{"tls.crt": own.Certificate, "tls.key": own.Key},
	}, metav1.UpdateOptions{})
	b.must(err)
	admission := b.client.AdmissionregistrationV1()
	patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/webhooks/0/clientConfig/caBundle", "value": %q}]`, base64.StdEncoding.EncodeToString(own.Authority))
	_, err = admission.MutatingWebhookConfigurations().Patch(t.Context(), "configuration", types.JSONPatchType, patch, metav1.PatchOptions{})
	b.must(err)
	_, err = admission.ValidatingWebhookConfigurations().Patch(t.Context(), "configuration", types.JSONPatchType, patch, metav1.PatchOptions{})
	b.must(err)

	b.must(b.Start(t.Context(), first))
	mutated, err := b.ask("own")
	b.must(err)
	if mutated.Data["by"] != b.options.Namespace {
		t.Errorf("the object was given %v", mutated.Data)
	}
}
