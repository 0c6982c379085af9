package launcher

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func TestAnInstallationIsSharedOnlyWhereItWorksAsWritten(t *testing.T) {
	const (
		rbac     = "apiVersion: rbac.authorization.k8s.io/v1, "
		watching = `{apiGroups: [""], resources: [pods], verbs: [list, watch]}`
		hooks    = "- {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: w}}\n"
		quota    = "- {apiVersion: v1, kind: ResourceQuota, metadata: {name: q}}"
	)
	for _, c := range []struct{ rules, container, more, want string }{
		{rules: watching, more: hooks + "- {apiVersion: v1, kind: Namespace, metadata: {name: home, labels: {team: a}}}"},
		{rules: watching, more: "- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}}"},
		{more: quota, want: "confined"},
		{rules: watching, container: "env: [{name: WATCH_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]", want: "confined"},
		{rules: watching, container: "args: [--watch-namespace=home]", want: "confined"},
		{rules: watching, container: `env: [{name: WATCH_NAMESPACE, value: ""}]`},
		{rules: watching, container: "args: [--lock=home/a]", want: "deployment/op mentions the namespace home"},
		{rules: watching, more: quota, want: "resourcequota/q would govern the steps' objects too"},
		{
			rules: watching, more: "- {apiVersion: v1, kind: Namespace, metadata: {name: home, labels: {pod-security.kubernetes.io/enforce: restricted}}}",
			want: "namespace/home would govern the steps' objects too",
		},
		{rules: watching, more: "- {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: other}}", want: "configmap/a needs the namespace other"},
		{rules: watching, more: "- {apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: a}}", want: "apiservice/a concerns the whole cluster"},
		{rules: watching, more: hooks + "- {apiVersion: v1, kind: Secret, metadata: {name: tls}}", want: "secret/tls may hold a certificate for the namespace home"},
		{
			rules: watching + ", {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [patch]}",
			want:  "deployment/op may write CRDs or webhook configurations",
		},
	} {
		file := filepath.Join(t.TempDir(), "install.yaml")
		text := strings.Join([]string{
			"- {apiVersion: apps/v1, kind: Deployment, metadata: {name: op, namespace: home}, spec: {template: {spec: {containers: [{name: a, " + c.container + "}]}}}}",
			"- {" + rbac + "kind: ClusterRole, metadata: {name: op}, rules: [" + c.rules + "]}",
			"- {" + rbac + "kind: ClusterRoleBinding, metadata: {name: op}, roleRef: {kind: ClusterRole, name: op}, subjects: [{kind: ServiceAccount, name: default, namespace: home}]}",
			c.more,
		}, "\n")
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		scenarios, err := scenario.Parse(fmt.Appendf(nil, "{install: %q, controllers: {op: {func: op, workload: op}}, steps: [{expect: pod}]}", file), source.Position{File: "s.yaml"}, scenario.Options{})
		if err != nil {
			t.Fatal(err)
		}
		plan, err := PlanInstallation(scenarios[0], nil)
		if err != nil {
			t.Fatal(err)
		}
		got := plan.Unshareable
		if plan.Confined {
			got += "confined"
		}
		if got != c.want || plan.Home != "home" {
			t.Errorf("%+v: got %q in %s", c, got, plan.Home)
		}
	}
}
