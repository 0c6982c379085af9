package clustering

import (
	"context"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// gather reads the cluster's objects and then its servers, the primary last.
func (l *loop) gather(ctx context.Context) (observation, error) {
	if err := l.view.refresh(ctx); err != nil {
		return observation{}, err
	}
	cluster := l.view.cluster
	if cluster.UID != l.uid {
		if l.uid != "" {
			l.disconnect()
			l.Metrics.forget(l.key)
		}
		l.uid, l.memory, l.last, l.rotation = cluster.UID, memory{}, plan{}, rotation{}
	}
	o := observation{
		failureTimeout:    l.FailureTimeout,
		switchoverTimeout: l.SwitchoverTimeout,
		offline:           cluster.Spec.Offline,
		lockedOut:         l.view.keys.Passwords == nil,
		reclone:           cluster.Spec.ErrantPolicy == v1.ErrantReclone,
		blockedUntil:      blockedUntil(cluster),
		record:            recordOf(cluster),
		state:             cluster.Status.State,
		members:           make([]member, MemberCount(cluster)),
		surplus:           MemberCount(cluster) - int(cluster.Spec.Replicas),
		memory:            l.memory,
	}
	for i := range o.members {
		o.members[i] = memberOf(cluster.MemberName(i), l.view.pods[i])
		o.members[i].outdated = l.view.outdated(i)
	}

	donor := ""
	if o.record.primary != nobody {
		donor = o.members[o.record.primary].donor
	}
	for i, m := range o.members {
		var to mysqld.Access
		if m.exists {
			to = l.view.keys.To(l.view.pods[i])
			own := l.view.pods[i].Annotations[mysqld.AnnotationAuthority]
			o.members[i].encrypts, o.members[i].certified = own != "", own != "" && own == l.view.keys.Authority
		}
		l.links[i].aim(ctx, m, donor, to)
		o.members[i].littered, o.members[i].rekey = l.links[i].littered, l.rotation.rekey[i]
	}
	for i := len(o.members); i < maxMembers; i++ {
		l.links[i].reset()
	}
	read := func(i int) { o.members[i].server, o.members[i].cloning = l.links[i].read(ctx) }
	var replicas sync.WaitGroup
	for i := range o.members {
		if i != o.record.primary {
			replicas.Go(func() { read(i) })
		}
	}
	replicas.Wait()
	if o.record.primary != nobody {
		read(o.record.primary)
	}
	o.now = time.Now()
	// Servers that were not waited for are not dead.
	return o, ctx.Err()
}

func memberOf(name string, pod *corev1.Pod) member {
	if pod == nil {
		return member{name: name}
	}
	m := member{
		name: name, exists: true, terminating: pod.DeletionTimestamp != nil,
		running: mysqld.Running(pod), address: pod.Status.PodIP, marks: marksOf(pod),
	}
	if m.donor = m.address; strings.Contains(m.address, ":") {
		m.donor = pod.Spec.Hostname + "." + pod.Spec.Subdomain
	}
	for _, condition := range pod.Status.Conditions {
		m.ready = m.ready || condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	}
	return m
}

// blockedUntil returns when the latest unacknowledged recovery stops holding off the next.
func blockedUntil(cluster *v1.MySQLCluster) (until time.Time) {
	if _, acknowledged := cluster.Annotations[v1.AnnotationAcknowledge]; acknowledged || cluster.Spec.FailoverBlock.Duration == 0 {
		return until
	}
	for _, recovery := range cluster.Status.Recoveries {
		if !recovery.Acknowledged {
			until = recovery.Promoted.Add(cluster.Spec.FailoverBlock.Duration)
		}
	}
	return until
}
