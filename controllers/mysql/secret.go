package mysql

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// spareSuffix ends the name of a second Secret with the same data. No cluster's name has a dot.
const spareSuffix = ".spare"

// ensureSecret generates passwords once. The servers keep theirs for ever, so a
// Secret that is deleted can only be put back as it was: from its spare, or from memory.
func (r *reconciler) ensureSecret(ctx context.Context, cluster *v1.MySQLCluster) error {
	data, err := r.readSecret(ctx, cluster, cluster.Name)
	if err != nil {
		return err
	}
	missing := data == nil
	if missing {
		if data, err = r.recoverSecret(ctx, cluster); err != nil {
			return err
		}
	}
	// A server may take new ones before the Secret has been read back.
	r.secrets.keep(cluster, data)
	if missing {
		if err := r.create(ctx, cluster, &corev1.Secret{ObjectMeta: ownedMeta(cluster, cluster.Name), Immutable: new(true), Data: data}); err != nil {
			return err
		}
	}
	spare := &corev1.Secret{ObjectMeta: ownedMeta(cluster, cluster.Name+spareSuffix), Data: data}
	return ensure(ctx, r, cluster, spare, func(have, want *corev1.Secret) { have.Data = want.Data })
}

// readSecret returns the data of one of the cluster's Secrets, or nil if it is not there.
func (r *reconciler) readSecret(ctx context.Context, cluster *v1.MySQLCluster, name string) (map[string][]byte, error) {
	secret := &corev1.Secret{}
	if err := r.find(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, secret); err != nil {
		return nil, wrap("get Secret "+name, client.IgnoreNotFound(err))
	}
	if owner := metav1.GetControllerOf(secret); secret.Labels[v1.LabelCluster] != cluster.Name || owner != nil && owner.UID != cluster.UID {
		return nil, fmt.Errorf("a Secret %s exists and is not this cluster's", name)
	}
	if _, err := mysqld.ReadSecret(secret.Data); err != nil {
		return nil, wrap("read Secret "+name, err)
	}
	return secret.Data, nil
}

// recoverSecret returns the data for a Secret that is missing.
func (r *reconciler) recoverSecret(ctx context.Context, cluster *v1.MySQLCluster) (map[string][]byte, error) {
	if data := r.secrets.recall(cluster); data != nil {
		return data, nil
	}
	if data, err := r.readSecret(ctx, cluster, cluster.Name+spareSuffix); data != nil || err != nil {
		return data, err
	}
	if cluster.Status.Primary != "" {
		return nil, fmt.Errorf("the Secret %s and its spare are gone, and the servers know only the passwords that they held: restore it", cluster.Name)
	}
	return mysqld.NewSecret(), nil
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
