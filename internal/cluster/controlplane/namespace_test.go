package controlplane_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/history"
)

func TestARunsNamespaceIsAsOneThatAClientCreates(t *testing.T) {
	t.Parallel()
	g, ctx, plane, ours := NewWithT(t), t.Context(), planetest.Plane(t), planetest.Namespace(t)
	client := clientOf(plane).CoreV1()
	theirs := must(client.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "theirs-"}}, metav1.CreateOptions{}))

	g.Expect(client.Namespaces().Get(ctx, ours, metav1.GetOptions{})).To(And(
		HaveField("Spec", theirs.Spec), HaveField("Status", theirs.Status),
		HaveField("Labels", And(HaveKeyWithValue(corev1.LabelMetadataName, ours), HaveKeyWithValue(history.RunLabel, ours))),
	))
	for _, namespace := range []string{ours, theirs.Name} {
		g.Eventually(client.ServiceAccounts(namespace).Get).WithArguments(ctx, "default", metav1.GetOptions{}).Should(HaveField("UID", Not(BeEmpty())))
		g.Eventually(client.ConfigMaps(namespace).Get).WithArguments(ctx, "kube-root-ca.crt", metav1.GetOptions{}).
			Should(HaveField("Data", HaveKeyWithValue("ca.crt", string(plane.Config().CAData))))
	}
	g.Expect(plane.CreateNamespace(ctx, ours)).To(MatchError(ContainSubstring("exists already")))
	g.Expect(plane.CreateNamespace(ctx, "a/b")).To(MatchError(ContainSubstring("RFC 1123")))
}
