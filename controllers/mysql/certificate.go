package mysql

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// ensureCertificate issues one if there is none that serves, and returns its
// authority. That is in the pods' template, so a new one restarts the members in turn.
func (r *reconciler) ensureCertificate(ctx context.Context, cluster *v1.MySQLCluster) (authority string, err error) {
	// Nearly every call ends here, and so makes no keys.
	name, known := cluster.Name+mysqld.CertificateSuffix, &corev1.Secret{}
	if r.cache.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, known) == nil && metav1.IsControlledBy(known, cluster) &&
		known.Labels[v1.LabelCluster] == cluster.Name && mysqld.CertificateServes(known.Data, cluster.Name, time.Now()) {
		return string(known.Data[mysqld.AuthorityKey]), nil
	}
	data, err := mysqld.NewCertificate(cluster.Name, cluster.Namespace, time.Now())
	if err != nil {
		return "", wrap("issue a certificate", err)
	}
	want := &corev1.Secret{ObjectMeta: ownedMeta(cluster, name), Type: corev1.SecretTypeTLS, Data: data}
	err = ensure(ctx, r, cluster, want, func(have, _ *corev1.Secret) {
		if mysqld.CertificateServes(have.Data, cluster.Name, time.Now()) {
			data = have.Data
		}
		have.Data = data
	})
	return string(data[mysqld.AuthorityKey]), err
}
