package mysql

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// ensureSecret generates passwords once. The servers keep theirs for ever, so a
// Secret that is deleted can only be put back as it was.
func (r *reconciler) ensureSecret(ctx context.Context, cluster *v1.MySQLCluster) error {
	secret := &corev1.Secret{}
	switch err := r.find(ctx, client.ObjectKeyFromObject(cluster), secret); {
	case apierrors.IsNotFound(err):
		return r.createSecret(ctx, cluster)
	case err != nil:
		return wrap("get Secret "+cluster.Name, err)
	}
	if owner := metav1.GetControllerOf(secret); secret.Labels[v1.LabelCluster] != cluster.Name || owner != nil && owner.UID != cluster.UID {
		return fmt.Errorf("a Secret %s exists and is not this cluster's", cluster.Name)
	}
	if _, err := mysqld.ReadSecret(secret.Data); err != nil {
		return wrap("read Secret "+cluster.Name, err)
	}
	r.secrets.keep(cluster, secret.Data)
	return nil
}

func (r *reconciler) createSecret(ctx context.Context, cluster *v1.MySQLCluster) error {
	if err := r.confirm(ctx, cluster); err != nil {
		return err
	}
	data := r.secrets.recall(cluster)
	if data == nil && cluster.Status.Primary != "" {
		return fmt.Errorf("the Secret %s is gone, and the servers know only the passwords that it held: restore it", cluster.Name)
	}
	if data == nil {
		data = mysqld.NewSecret()
		// A server may take them before the Secret has been read back.
		r.secrets.keep(cluster, data)
	}
	secret := &corev1.Secret{ObjectMeta: ownedMeta(cluster, cluster.Name), Immutable: new(true), Data: data}
	return wrap("create Secret "+cluster.Name, r.api.Create(ctx, secret))
}

// secretMemory holds the data of each cluster's Secret, as last seen or made.
type secretMemory struct {
	mu   sync.Mutex
	kept map[types.NamespacedName]keptSecret
}

type keptSecret struct {
	cluster types.UID
	data    map[string][]byte
}

func (m *secretMemory) keep(cluster *v1.MySQLCluster, data map[string][]byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.kept == nil {
		m.kept = map[types.NamespacedName]keptSecret{}
	}
	m.kept[client.ObjectKeyFromObject(cluster)] = keptSecret{cluster.UID, data}
}

func (m *secretMemory) recall(cluster *v1.MySQLCluster) map[string][]byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	if kept := m.kept[client.ObjectKeyFromObject(cluster)]; kept.cluster == cluster.UID {
		return kept.data
	}
	return nil
}

func (m *secretMemory) forget(key types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.kept, key)
}
