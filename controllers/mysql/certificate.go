package mysql

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// ensureCertificate issues one if there is none that serves, and returns its
// authority. That is in the pods' template, so a new one restarts the members in turn.
func (r *reconciler) ensureCertificate(ctx context.Context, cluster *v1.MySQLCluster) (authority string, err error) {
	data, err := mysqld.NewCertificate(cluster.Name, cluster.Namespace, time.Now())
	if err != nil {
		return "", wrap("issue a certificate", err)
	}
	want := &corev1.Secret{ObjectMeta: ownedMeta(cluster, cluster.Name+mysqld.CertificateSuffix), Type: corev1.SecretTypeTLS, Data: data}
	err = ensure(ctx, r, cluster, want, func(have, _ *corev1.Secret) {
		if mysqld.CertificateServes(have.Data, cluster.Name, time.Now()) {
			data = have.Data
		}
		have.Data = data
	})
	return string(data[mysqld.AuthorityKey]), err
}
