package node

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/runtime/mysqld"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
)

// ErrNotMySQL is the cause when a pod is asked for a mysqld that it will never have.
var ErrNotMySQL = errors.New("has no container whose runtime is mysql, nor one that runs from its image and declares MySQL's port")

// MySQL gives the way to a pod's running mysqld, which no link fault reaches.
func (t *Tenant) MySQL(pod string) (mysqld.Server, error) {
	w := t.kubelet.workerOf(t.podName(pod))
	if w == nil {
		return mysqld.Server{}, fmt.Errorf("pod/%s %w", pod, ErrNotRunning)
	}
	w.mu.Lock()
	for _, c := range w.containers.all {
		if i := c.running; i != nil && i.stub == nil && c.role != initial && isMySQL(i.runtime, i.spec.Container) {
			defer w.mu.Unlock()
			server, err := mysqld.ServerOf(i.spec)
			if port, declared := declaredMySQLPort(i.spec.Container); declared && i.runtime == podrule.Container {
				server.Address = at(w.sandbox.private, port)
			}
			return server, err
		}
	}
	w.mu.Unlock()
	object := w.object.Load()
	for i := range object.Spec.Containers {
		if container := &object.Spec.Containers[i]; isMySQL(t.mirror.ruleFor(object, container).Runtime, container) {
			return mysqld.Server{}, fmt.Errorf("the mysqld of %s %w", w.party, ErrNotRunning)
		}
	}
	return mysqld.Server{}, fmt.Errorf("%s %w", w.party, ErrNotMySQL)
}

// isMySQL knows a container that runs from its image by its port, or else by the stock image's name.
func isMySQL(runtime string, container *corev1.Container) bool {
	if runtime != podrule.Container {
		return runtime == podrule.MySQL
	}
	_, declared := declaredMySQLPort(container)
	return declared || podrule.MatchesImage("mysql", container.Image)
}

func declaredMySQLPort(container *corev1.Container) (int32, bool) {
	i := slices.IndexFunc(container.Ports, func(p corev1.ContainerPort) bool {
		return p.ContainerPort == mysqlPort || strings.EqualFold(p.Name, "mysql")
	})
	if i < 0 {
		return 0, false
	}
	return container.Ports[i].ContainerPort, true
}
