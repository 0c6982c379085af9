package controlplane

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/history"
)

const (
	defaultAccount = "default"
	rootCAName     = "kube-root-ca.crt"
)

// CreateNamespace makes a run's namespace, and returns once it can take pods. It
// writes to etcd, with all that the controller manager would add, so that a run's
// start waits in no controller's queue.
func (p *Plane) CreateNamespace(ctx context.Context, name string) error {
	if err := p.createNamespace(ctx, name); err != nil {
		return fmt.Errorf("create the namespace %s: %w", name, err)
	}
	return nil
}

func (p *Plane) createNamespace(ctx context.Context, name string) error {
	if faults := validation.IsDNS1123Label(name); len(faults) > 0 {
		return errors.New(strings.Join(faults, "; "))
	}
	ctx, cancel := p.bound(ctx)
	defer cancel()
	p.purged.forget(name)
	namespace := &corev1.Namespace{
		ObjectMeta: newMetadata("", name),
		Spec:       corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
		Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
	}
	namespace.Labels = map[string]string{corev1.LabelMetadataName: name, history.HarnessLabel: "true", history.RunLabel: name}
	revision, err := p.create(ctx, map[string]Object{
		"namespaces/" + name:                             namespace,
		"serviceaccounts/" + name + "/" + defaultAccount: &corev1.ServiceAccount{ObjectMeta: newMetadata(name, defaultAccount)},
		"configmaps/" + name + "/" + rootCAName:          p.rootCA(name),
	})
	if err != nil {
		return err
	}
	// Admission holds up for 50 ms a write to a namespace that the API server has yet to hear of.
	_, err = p.core.Namespaces().Get(ctx, name, metav1.GetOptions{ResourceVersion: strconv.FormatInt(revision, 10)})
	return err
}

func newMetadata(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: uuid.NewUUID(), CreationTimestamp: metav1.Now()}
}

func (p *Plane) rootCA(namespace string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: newMetadata(namespace, rootCAName), Data: map[string]string{"ca.crt": string(p.credentials.authority)}}
}

// publishRootCA gives the namespaces that others create their kube-root-ca.crt. The
// controller manager's publisher would try to put it back into each purged one,
// and its one worker would wait 50 ms for every refusal.
func (p *Plane) publishRootCA() {
	added := &history.Log{}
	p.feed.follow(&follower{
		wants: func(change *history.Change) bool {
			return change.Type == history.Created && change.Kind == "Namespace" && change.Group == "" && change.Labels[history.RunLabel] != change.Name
		},
		put: func(change *history.Change) { added.Append(history.Entry{Change: change}) },
	})
	p.background.Go(func() {
		for next := 0; ; {
			entries, grown := added.Since(next)
			for _, entry := range entries {
				name := entry.Change.Name
				_, err := p.create(p.ctx, map[string]Object{"configmaps/" + name + "/" + rootCAName: p.rootCA(name)})
				if err != nil && !errors.Is(err, errExists) {
					p.end(fmt.Errorf("publish %s in %s: %w", rootCAName, name, err))
				}
				next++
			}
			select {
			case <-grown:
			case <-p.Done():
				return
			}
		}
	})
}
