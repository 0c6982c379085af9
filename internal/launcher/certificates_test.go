package launcher_test

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAnOptionalCertificateIsLeftToAControllerThatCanPublishItsOwn(t *testing.T) {
	t.Parallel()
	const (
		text = `controllers: {op: {command: [OPERATOR], webhook: true, deployment: install.yaml, autostart: false}}
-- install.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: op}
spec:
  template:
    spec:
      containers: [{name: op, image: op, volumeMounts: [{name: cert, mountPath: /seatrial-test/webhook}]}]
      volumes: [{name: cert, secret: {secretName: webhook-cert, optional: true}}]
`
		role = `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: op},
 rules: [{apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [get, patch]}]}
`
		request = `---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: serving}, spec: {secretName: webhook-cert}}
`
	)
	for name, test := range map[string]struct {
		text           string
		shared, issued bool
	}{
		"it may patch its configurations": {text: text + role},
		"its rbac says so":                {text: strings.Replace(text, "webhook: true", "webhook: true, rbac: [role.yaml]", 1) + "-- role.yaml --\n" + role},
		"it may only read them":           {text: text + strings.Replace(role, ", patch", "", 1), issued: true},
		"cert-manager is asked":           {text: text + role + request, issued: true},
		"its pod needs the Secret":        {text: strings.Replace(text, ", optional: true", "", 1) + role, issued: true},
		"the control plane is shared":     {text: text + role, shared: true, issued: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newPodBench(t, test.text)
			b.options.Isolated = !test.shared
			b.must(b.launch())
			_, err := b.client.CoreV1().Secrets(b.options.Namespace).Get(t.Context(), "webhook-cert", metav1.GetOptions{})
			if test.issued && err != nil || !test.issued && !apierrors.IsNotFound(err) {
				t.Errorf("reading the Secret gave %v; want it issued: %t", err, test.issued)
			}
		})
	}
}
