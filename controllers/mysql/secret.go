package mysql

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// ensureSecret generates passwords once. Only a rotation changes the servers', so a Secret
// that is deleted or edited can only be put back as it was: from its spare, or from memory.
func (r *reconciler) ensureSecret(ctx context.Context, cluster *v1.MySQLCluster) error {
	secret, err := r.readSecret(ctx, cluster, cluster.Name)
	if err != nil {
		return err
	}
	spare, err := r.readSecret(ctx, cluster, cluster.Name+mysqld.SpareSuffix)
	if err != nil {
		return err
	}
	data := mysqld.Present(mysqld.Newest(spare.Data, r.secrets.recall(cluster), secret.Data))
	if data == nil && cluster.Status.Primary != "" {
		return fmt.Errorf("the Secret %s and its spare are gone, and the servers know only the passwords that they held: restore it", cluster.Name)
	}
	if data == nil {
		data = mysqld.NewSecret()
	}
	if _, err := mysqld.ReadSecret(data); err != nil {
		return wrap("read Secret "+cmp.Or(spare.Name, cluster.Name), err)
	}
	// A server may take new ones before the Secret has been read back.
	r.secrets.keep(cluster, data)
	err = ensure(ctx, r, cluster, &corev1.Secret{ObjectMeta: ownedMeta(cluster, cluster.Name+mysqld.SpareSuffix), Data: data},
		func(have, _ *corev1.Secret) { have.Data = mysqld.Newest(have.Data, data) })
	if err != nil {
		return err
	}
	return r.publishSecret(ctx, cluster, secret, data)
}

// publishSecret brings the Secret that people use into line. It leaves one that they have made themselves theirs.
func (r *reconciler) publishSecret(ctx context.Context, cluster *v1.MySQLCluster, have *corev1.Secret, data map[string][]byte) error {
	next := have.DeepCopy()
	next.Data = overlay(have.Data, data)
	current := maps.EqualFunc(next.Data, have.Data, bytes.Equal)
	switch {
	case have.Name == "":
	case ptr.Deref(have.Immutable, false) && (!current || metav1.IsControlledBy(have, cluster)):
		// So earlier releases made it. A kubelet never reads such a Secret again while any of its pods names it.
		if err := r.delete(ctx, cluster, have); err != nil {
			return err
		}
	case current:
		return nil
	default:
		return r.update(ctx, cluster, next)
	}
	return r.create(ctx, cluster, &corev1.Secret{ObjectMeta: ownedMeta(cluster, cluster.Name), Data: next.Data})
}

// readSecret returns one of the cluster's Secrets, or an empty one if it is not there.
func (r *reconciler) readSecret(ctx context.Context, cluster *v1.MySQLCluster, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := r.find(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, secret); err != nil {
		return secret, wrap("get Secret "+name, client.IgnoreNotFound(err))
	}
	if owner := metav1.GetControllerOf(secret); secret.Labels[v1.LabelCluster] != cluster.Name || owner != nil && owner.UID != cluster.UID {
		return nil, fmt.Errorf("a Secret %s exists and is not this cluster's", name)
	}
	return secret, nil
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
