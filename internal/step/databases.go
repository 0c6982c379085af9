package step

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/database/catalog"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Databases connects to the servers in a run's pods, past every fault in the network.
type Databases struct {
	tenant  *node.Tenant
	parties *Parties
}

// kinshipOf may be called from any goroutine.
func (d *Databases) kinshipOf(object *check.Object, db database.Database) node.Kinship {
	var pod corev1.Pod
	if object.Decode(&pod) != nil {
		return node.Unrelated
	}
	return d.tenant.KinshipOf(&pod, db)
}

// declaredBy returns the database that some of the pods declare, or nil.
func (d *Databases) declaredBy(pods ...*check.Object) database.Database {
	return catalog.Find(func(db database.Database) bool {
		return slices.ContainsFunc(pods, func(pod *check.Object) bool { return d.kinshipOf(pod, db) == node.Declared })
	})
}

// servedBy returns the database whose port one of the Services has, or nil.
func servedBy(objects ...*check.Object) database.Database {
	var ports []corev1.ServicePort
	for _, object := range objects {
		if service := new(corev1.Service); object.Kind == "Service" && object.Decode(service) == nil {
			ports = append(ports, service.Spec.Ports...)
		}
	}
	return catalog.Find(func(db database.Database) bool {
		return slices.ContainsFunc(ports, func(p corev1.ServicePort) bool {
			return db.Marks().IsPort(p.Name, p.Port) || db.Marks().IsPort(p.TargetPort.StrVal, p.TargetPort.IntVal)
		})
	})
}

// choose returns the database that a step names, or else the one that its pods declare,
// the object that it refers to, or any pod of the run. It is nil if nothing tells.
func (d *Databases) choose(access scenario.Access, ref scenario.Ref, pods ...*check.Object) database.Database {
	if access.Database != "" {
		return catalog.Named(access.Database)
	}
	if db := d.declaredBy(pods...); db != nil {
		return db
	}
	// What cannot be chosen tells nothing.
	referred, _ := d.parties.objects.choose(ref)
	if db := servedBy(referred...); db != nil {
		return db
	}
	all, _ := d.parties.objects.choose(scenario.Ref{Kind: "pod"})
	return d.declaredBy(all...)
}

// connect opens the session of a `sql` step.
func (d *Databases) connect(ctx context.Context, pod *check.Object, action *scenario.SQL) (database.Database, database.Session, error) {
	db := d.choose(action.Access, action.Ref, pod)
	if db == nil {
		db = catalog.Default()
	}
	var session database.Session
	server, err := d.tenant.Server(d.parties.podName(pod.Key), db, node.Port{Number: uint16(action.Port), Forced: action.Port != 0})
	if err == nil {
		server, err = d.login(server, action.Access)
	}
	if err == nil {
		session, err = db.OpenSession(ctx, server)
	}
	switch {
	case errors.Is(err, node.ErrNoDatabase):
		return nil, nil, invalidf("%w", err)
	case errors.As(err, new(*source.Error)):
		return nil, nil, err
	case errors.Is(err, node.ErrNotRunning):
		return nil, nil, notYet{err}
	case db.IsLoginDenied(err):
		return nil, nil, notYet{fmt.Errorf("%s: %w%s", pod.Key, err, loginAdvice(action.Access))}
	case err != nil:
		return nil, nil, notYet{fmt.Errorf("%s: %w", pod.Key, err)}
	}
	return db, session, nil
}
