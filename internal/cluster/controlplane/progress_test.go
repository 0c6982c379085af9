package controlplane

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

func TestAskingForAResourcesRevisionBringsItsWatchUpToDate(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	// The socket cannot be in a directory this deep.
	e, err := listenForEtcd(filepath.Join(t.TempDir(), strings.Repeat("d", maxSocketPath)))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(e.start(ctx, func(err error) { t.Error(err) })).To(Succeed())
	defer func() { g.Expect(e.close()).To(Succeed()) }()
	defer e.stopServing()
	go e.serve()
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{e.endpoint()}, Logger: zap.NewNop()})
	g.Expect(err).NotTo(HaveOccurred())
	defer client.Close()

	watch := client.Watch(ctx, "/registry/pods/", clientv3.WithPrefix(), clientv3.WithProgressNotify(), clientv3.WithCreatedNotify())
	g.Eventually(watch).Should(Receive(HaveField("Created", true)))
	for _, key := range []string{"/registry/pods", "/registry/pods/"} {
		written, err := client.Put(ctx, "/registry/secrets/a/b", "{}")
		g.Expect(err).NotTo(HaveOccurred())
		_, err = client.Get(ctx, key)
		g.Expect(err).NotTo(HaveOccurred())
		g.Eventually(watch).Should(Receive(HaveField("Header.Revision", written.Header.Revision)))
	}
}
