package mysqld

import (
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestACertificateIsReplacedIfItIsNearItsEndOrNotWhole(t *testing.T) {
	g, now := NewWithT(t), time.Now()
	data, err := NewCertificate("db", "shop", now)
	g.Expect(err).NotTo(HaveOccurred())
	other, err := NewCertificate("db", "shop", now)
	g.Expect(err).NotTo(HaveOccurred())

	for _, name := range []string{"db", "db-2.db", "db-primary.shop.svc", "db-replica.shop.svc.cluster.local"} {
		g.Expect(CertificateServes(data, name, now.Add(validity-lead-time.Hour))).To(BeTrue(), name)
	}
	g.Expect(CertificateServes(data, "db", now.Add(validity-lead+time.Hour))).To(BeFalse())
	g.Expect(CertificateServes(data, "db-primary.other", now)).To(BeFalse())
	for key := range data {
		mixed := maps.Clone(data)
		mixed[key] = other[key]
		g.Expect(CertificateServes(mixed, "db", now)).To(BeFalse(), key)
	}
}
