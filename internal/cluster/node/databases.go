package node

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
)

// ErrNoDatabase is the cause when a pod is asked for a server that it will never have.
var ErrNoDatabase = errors.New("has no container whose runtime is mysql, nor one that runs a program and declares the database's port")

// Kinship is how sure it is that a container runs some database.
type Kinship int

// From the least to the most.
const (
	// Unrelated is a stub.
	Unrelated Kinship = iota
	// Program may listen on a port that something else names. Any other port might be the machine's.
	Program
	// Contained has ports of its own, so the usual one may be tried.
	Contained
	// Declared has the database's port, or its stock image.
	Declared
)

// KinshipOf gives that of a pod's likeliest container.
func (t *Tenant) KinshipOf(pod *corev1.Pod, db database.Database) Kinship {
	_, kinship, _ := t.likeliest(pod, db.Marks())
	return kinship
}

func (t *Tenant) likeliest(pod *corev1.Pod, marks database.Marks) (name string, kinship Kinship, port uint16) {
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool {
		return c.RestartPolicy == nil || *c.RestartPolicy != corev1.ContainerRestartPolicyAlways
	})
	for _, container := range slices.Concat(pod.Spec.Containers, sidecars) {
		if its, itsPort := kinshipOf(t.mirror.ruleFor(pod, &container).Runtime, &container, marks); its > kinship {
			name, kinship, port = container.Name, its, itsPort
		}
	}
	return name, kinship, port
}

func kinshipOf(runtime string, container *corev1.Container, marks database.Marks) (Kinship, uint16) {
	declared := slices.IndexFunc(container.Ports, func(p corev1.ContainerPort) bool { return marks.IsPort(p.Name, p.ContainerPort) })
	switch {
	case runtime == podrule.MySQL && marks.Port == mysqlPort:
		return Declared, marks.Port
	case runtime != podrule.Container && runtime != podrule.Process:
		return Unrelated, 0
	case declared >= 0:
		return Declared, uint16(container.Ports[declared].ContainerPort)
	case runtime == podrule.Process:
		return Program, 0
	case slices.ContainsFunc(marks.Names, func(name string) bool { return podrule.MatchesImage(name, container.Image) }):
		return Declared, marks.Port
	}
	return Contained, marks.Port
}

// Port says on which a server is looked for.
type Port struct {
	// Number is for a pod that does not declare the database. If it is 0, only one with ports of its own is tried.
	Number uint16
	// Forced has Number win over what the pod declares.
	Forced bool
}

// Server gives the way to a pod's running server, which no link fault reaches, and the stock image's administrator.
func (t *Tenant) Server(pod string, db database.Database, wanted Port) (database.Server, error) {
	w := t.kubelet.workerOf(t.podName(pod))
	if w == nil {
		return database.Server{}, fmt.Errorf("pod/%s %w", pod, ErrNotRunning)
	}
	name, kinship, port := t.likeliest(w.object.Load(), db.Marks())
	if wanted.Forced || wanted.Number != 0 && kinship != Declared {
		port = wanted.Number
	}
	if kinship == Unrelated || port == 0 {
		return database.Server{}, fmt.Errorf("%s %w", w.party, ErrNoDatabase)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.containers.all {
		i := c.running
		if i == nil || i.stub != nil || i.spec.Container.Name != name {
			continue
		}
		server := database.Server{Endpoint: database.Endpoint{Address: at(i.spec.BindIP, int32(port)), Dial: i.spec.Host.Dial}}
		env := i.spec.Env
		if db.Marks().Port == mysqlPort {
			// Its variables may name files, and its options a port.
			var err error
			if env, err = mysqld.Environment(i.spec); err != nil {
				return server, err
			}
			declared := slices.ContainsFunc(i.spec.Container.Ports, func(p corev1.ContainerPort) bool { return db.Marks().IsPort(p.Name, p.ContainerPort) })
			if !wanted.Forced && kinship == Declared && (i.runtime == podrule.MySQL || !declared) {
				server.Address = at(i.spec.BindIP, int32(mysqld.Port(i.spec)))
			}
		}
		return server.As(db.StockAccount(func(name string) string { return valueOf(env, name) })), nil
	}
	return database.Server{}, fmt.Errorf("the server of %s %w", w.party, ErrNotRunning)
}

// valueOf gives the last value of a variable.
func valueOf(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
