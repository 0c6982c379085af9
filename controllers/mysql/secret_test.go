package mysql

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/clustercache"
)

func TestASecretThatIsDeletedBeforeItIsReadBackKeepsItsPasswords(t *testing.T) {
	g := NewWithT(t)
	cluster := &v1.MySQLCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "db", UID: "1"}}
	api := fake.NewClientBuilder().WithScheme(clustercache.Options("").Scheme).WithObjects(cluster).Build()
	r := &reconciler{cache: api, api: api}
	made := func() map[string][]byte {
		secret := &corev1.Secret{}
		g.Expect(r.ensureSecret(t.Context(), cluster)).To(Succeed())
		g.Expect(api.Get(t.Context(), client.ObjectKeyFromObject(cluster), secret)).To(Succeed())
		g.Expect(api.Delete(t.Context(), secret)).To(Succeed())
		return secret.Data
	}
	first := made()
	g.Expect(first).NotTo(BeEmpty())
	g.Expect(made()).To(Equal(first))
}
