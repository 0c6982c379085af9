package topology

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/dispatch"
	"github.com/seatrial/seatrial/controllers/internal/clustercache"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var db = types.NamespacedName{Namespace: "test", Name: "db"}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: db.Namespace, Name: name, Labels: map[string]string{v1.LabelCluster: db.Name, v1.LabelReadable: "true"}}
}

func newCluster() *v1.MySQLCluster {
	return &v1.MySQLCluster{ObjectMeta: named(db.Name), Status: v1.MySQLClusterStatus{
		State: v1.StateHealthy, Primary: "db-0", Size: 3, Sound: []v1.SoundMember{{Name: "db-0", ServerUUID: "first"}},
	}}
}

func newPod(ordinal int) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: named(fmt.Sprint("db-", ordinal)), Status: corev1.PodStatus{
		PodIP:             fmt.Sprint("127.0.1.", ordinal),
		ContainerStatuses: []corev1.ContainerStatus{{Name: mysqld.Container, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
	}}
}

func primary() *mysqld.Status {
	return &mysqld.Status{UUID: "first", Writable: true, SemiSync: true, Quorum: 1, Acknowledgers: 2}
}

func replica(receiver mysqld.ReceiverState, lag time.Duration) *mysqld.Status {
	return &mysqld.Status{Channel: mysqld.Channel{Configured: true, Source: "127.0.1.0", Receiver: receiver, Applying: true, Lag: &lag}}
}

// newSyncer returns one for a healthy cluster, and its servers by address.
func newSyncer() (*syncer, client.WithWatch, map[string]*mysqld.Status) {
	api := fake.NewClientBuilder().WithScheme(clustercache.Options("").Scheme).WithStatusSubresource(&v1.MySQLCluster{}).
		WithObjects(newCluster(), newPod(0), newPod(1), newPod(2), &corev1.Secret{ObjectMeta: named(db.Name), Data: mysqld.NewSecret()}).Build()
	servers := map[string]*mysqld.Status{"127.0.1.0": primary(), "127.0.1.1": replica(mysqld.Connected, 0), "127.0.1.2": replica(mysqld.Connected, 0)}
	return &syncer{
		Options: Options{interval: 5 * time.Second, timeout: time.Second, maxLag: 30 * time.Second, grace: time.Minute},
		cache:   api, api: api,
		read: func(_ context.Context, to mysqld.Access) (*mysqld.Status, error) {
			if servers[to.Host] == nil {
				return nil, errors.New("no answer")
			}
			return servers[to.Host], nil
		},
	}, api, servers
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMembersFollowTheirServersAndNothingElseIsWritten(t *testing.T) {
	s, api, servers := newSyncer()
	var version string
	for _, step := range []struct {
		name     string
		change   func()
		members  string
		readable string
		written  bool
	}{
		{"healthy", func() {}, "db-0:TFFF db-1:FTFT db-2:FTFT", "true", true},
		{"a little lag", func() { servers["127.0.1.1"] = replica(mysqld.Connected, 30*time.Second) }, "db-0:TFFF db-1:FTFT db-2:FTFT", "true", false},
		{"too much", func() { servers["127.0.1.1"] = replica(mysqld.Connected, 31*time.Second) }, "db-0:TFFF db-1:FTTT db-2:FTFT", "false", true},
		{"no answer", func() { servers["127.0.1.1"] = nil }, "db-0:TFFF db-1:UUUU db-2:FTFT", "false", true},
		{"caught up", func() { servers["127.0.1.1"] = replica(mysqld.Connected, 0) }, "db-0:TFFF db-1:FTFT db-2:FTFT", "true", true},
		{"a pod gone", func() { must(t, api.Delete(t.Context(), newPod(2))) }, "db-0:TFFF db-1:FTFT", "true", true},
	} {
		step.change()
		must(t, s.sync(t.Context(), db))
		cluster, pod := &v1.MySQLCluster{}, newPod(1)
		must(t, api.Get(t.Context(), db, cluster))
		must(t, api.Get(t.Context(), client.ObjectKeyFromObject(pod), pod))

		var members []string
		for _, m := range cluster.Status.Members {
			text := m.Name + ":"
			for _, kind := range []string{v1.MemberPrimary, v1.MemberReplicating, v1.MemberLagged, v1.MemberReadOnly} {
				text += string(meta.FindStatusCondition(m.Conditions, kind).Status[0])
			}
			members = append(members, text)
		}
		if got := strings.Join(members, " "); got != step.members || pod.Labels[v1.LabelReadable] != step.readable {
			t.Errorf("%s: got %s and db-1 readable=%s, want %s and %s", step.name, got, pod.Labels[v1.LabelReadable], step.members, step.readable)
		}
		if written := cluster.ResourceVersion != version; written != step.written || cluster.Status.State != v1.StateHealthy {
			t.Errorf("%s: written %t, state %s", step.name, written, cluster.Status.State)
		}
		version = cluster.ResourceVersion
	}
}

func TestAClusterHasOneCycleForAsLongAsItExists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, api, _ := newSyncer()
		var syncs atomic.Int32
		var failing atomic.Bool
		s.cache = interceptor.NewClient(api, interceptor.Funcs{
			List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
				if syncs.Add(1); failing.Load() {
					return errors.New("refused")
				}
				return c.List(ctx, list, options...)
			},
		})
		d := dispatch.New("test", dispatch.Options{Workers: 4})
		must(t, d.RegisterHandler("sync", s))
		ctx, stop := context.WithCancel(logr.NewContext(t.Context(), logr.Discard()))
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() {
			if err := d.Run(ctx); err != nil {
				t.Error(err)
			}
		})

		notify := func(err error) {
			must(t, err)
			d.Enqueue(itemFor(db)[0])
			time.Sleep(time.Second)
		}
		want := func(when string, perMinute int32) {
			time.Sleep(30*time.Second + time.Millisecond)
			syncs.Store(0)
			if time.Sleep(time.Minute); syncs.Load() != perMinute {
				t.Errorf("%s: %d syncs a minute, want %d", when, syncs.Load(), perMinute)
			}
		}
		notify(nil)
		want("at first", 12)
		failing.Store(true)
		want("while syncs fail", 12)
		failing.Store(false)
		for range 3 {
			notify(api.Delete(ctx, newCluster()))
			notify(api.Create(ctx, newCluster()))
		}
		want("once removed and added again", 12)
		notify(api.Delete(ctx, newCluster()))
		want("once removed", 0)
	})
}
