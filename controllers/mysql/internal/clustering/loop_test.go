package clustering

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	eventrecord "k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/clustercache"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// A stage runs real loops against a fake API server, in a bubble of fake time.
// The servers of the cluster db are a model's, and all others are silent.
type stage struct {
	t   *testing.T
	api client.WithWatch
	Config

	// mu guards the rest.
	mu    sync.Mutex
	model *model
	// statements is how many more the operator gets to send before it dies, if positive.
	statements int
	die        context.CancelFunc
}

func newStage(t *testing.T) *stage {
	s := &stage{t: t, model: newModel(3), api: newAPI()}
	s.Config = Config{
		Timing: Timing{Interval: time.Second, FailureTimeout: testFailureTimeout, SwitchoverTimeout: testSwitchoverTimeout, APITimeout: time.Minute},
		Cache:  s.api, Client: s.api, Events: new(eventrecord.FakeRecorder), Metrics: NewMetrics(),
	}
	s.create(db, addressOf)
	return s
}

func newAPI(objects ...client.Object) client.WithWatch {
	scheme := clustercache.Options("").Scheme
	return fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(&v1.MySQLCluster{}).WithObjects(objects...).
		WithObjectTracker(clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())).Build()
}

func (s *stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) create(key types.NamespacedName, address func(int) string) {
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Namespace: key.Namespace, Name: name, UID: types.UID(name), Labels: map[string]string{v1.LabelCluster: key.Name},
			Annotations: map[string]string{"example.com/from": "template"},
		}
	}
	cluster := &v1.MySQLCluster{ObjectMeta: named(key.Name), Spec: v1.MySQLClusterSpec{Replicas: 3}}
	s.must(s.api.Create(s.t.Context(), cluster))
	s.must(s.api.Create(s.t.Context(), &corev1.Secret{ObjectMeta: named(key.Name), Data: mysqld.NewSecret()}))
	s.must(s.api.Create(s.t.Context(), &appsv1.StatefulSet{ObjectMeta: named(key.Name)}))
	for i := range 3 {
		s.must(s.api.Create(s.t.Context(), &corev1.Pod{ObjectMeta: named(cluster.MemberName(i)), Status: corev1.PodStatus{
			PodIP:             address(i),
			ContainerStatuses: []corev1.ContainerStatus{{Name: mysqld.Container, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
		}}))
	}
}

// start runs an operator, which looks after db until it is stopped.
func (s *stage) start() *Manager {
	ctx, die := context.WithCancel(logr.NewContext(s.t.Context(), logr.Discard()))
	s.die = die
	config := s.Config
	m := newManager(ctx, config.Metrics, func(ctx context.Context, key types.NamespacedName, wake *triggers) {
		newLoop(config, s.dial, key, wake).run(ctx)
	})
	s.must(m.Update(db, "test"))
	return m
}

// wantOneFailover requires the events and the counter to tell of exactly one.
func (s *stage) wantOneFailover() {
	s.t.Helper()
	synctest.Wait()
	var events corev1.EventList
	s.must(s.api.List(s.t.Context(), &events))
	var reasons []string
	for _, e := range events.Items {
		reasons = append(reasons, e.Reason)
	}
	if want := []string{failoverStarted, failoverSucceeded}; !slices.Equal(reasons, want) {
		s.t.Errorf("events %v, want %v", reasons, want)
	}
	registry := prometheus.NewRegistry()
	s.must(registry.Register(s.Metrics.failovers))
	families, err := registry.Gather()
	s.must(err)
	if got := families[0].GetMetric()[0].GetCounter().GetValue(); got != 1 {
		s.t.Errorf("%v failovers are counted, want 1", got)
	}
}

func (s *stage) dial(ctx context.Context, to mysqld.Access) (session, error) {
	for _, server := range s.model.servers {
		if addressOf(server.ordinal) == to.Host {
			return staged{server, s}, nil
		}
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

// change runs on the model, which then goes as far as it can.
func (s *stage) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	s.model.flow()
}

func (s *stage) cluster() *v1.MySQLCluster {
	cluster := &v1.MySQLCluster{}
	s.must(s.api.Get(s.t.Context(), db, cluster))
	return cluster
}

// await returns how long it took for db to be available under a primary, with that alone labelled so.
func (s *stage) await(primary string) time.Duration {
	s.t.Helper()
	began := time.Now()
	for ; time.Since(began) < time.Minute; time.Sleep(5 * time.Millisecond) {
		var pods corev1.PodList
		status := s.cluster().Status
		if status.Primary != primary || !meta.IsStatusConditionTrue(status.Conditions, v1.ConditionAvailable) {
			continue
		}
		s.must(s.api.List(s.t.Context(), &pods, client.MatchingLabels{v1.LabelRole: v1.RolePrimary}))
		if len(pods.Items) != 1 || pods.Items[0].Name != primary {
			s.t.Fatalf("db is available under %s with %d pods labelled primary", primary, len(pods.Items))
		}
		return time.Since(began)
	}
	s.t.Fatalf("%s does not become the primary: %+v", primary, s.cluster().Status)
	return 0
}

// staged is a session whose statements take turns with everything else on the stage.
type staged struct {
	*server
	stage *stage
}

func (s staged) do(ctx context.Context, statement func(context.Context) error) (err error) {
	s.stage.change(func() {
		if err = ctx.Err(); err == nil {
			err = statement(ctx)
			if s.stage.statements--; s.stage.statements == 0 {
				s.stage.die()
			}
		}
	})
	return err
}

func (s staged) Status(ctx context.Context) (status *mysqld.Status, err error) {
	s.stage.change(func() { status, err = s.server.Status(ctx) })
	return status, err
}

func (s staged) StopReceiver(ctx context.Context) error { return s.do(ctx, s.server.StopReceiver) }
func (s staged) StartApplier(ctx context.Context) error { return s.do(ctx, s.server.StartApplier) }
func (s staged) Detach(ctx context.Context) error       { return s.do(ctx, s.server.Detach) }
func (s staged) MakeWritable(ctx context.Context) error { return s.do(ctx, s.server.MakeWritable) }
func (s staged) Admit(ctx context.Context) error        { return s.do(ctx, s.server.Admit) }

func (s staged) StartReceiver(ctx context.Context, acknowledge bool, silence time.Duration) error {
	return s.do(ctx, func(ctx context.Context) error { return s.server.StartReceiver(ctx, acknowledge, silence) })
}

func (s staged) Repoint(ctx context.Context, source mysqld.Source, silence time.Duration) error {
	return s.do(ctx, func(ctx context.Context) error { return s.server.Repoint(ctx, source, silence) })
}

func (s staged) RequireQuorum(ctx context.Context, replicas int) error {
	return s.do(ctx, func(ctx context.Context) error { return s.server.RequireQuorum(ctx, replicas) })
}

// The clock is fake, so the times are exact however busy the machine is. The
// bubble fails the test if a goroutine outlives StopAll.
func TestSilentClustersDoNotDelayAFailover(t *testing.T) {
	failover := func(silent int) (took time.Duration) {
		synctest.Test(t, func(t *testing.T) {
			s := newStage(t)
			m := s.start()
			defer m.StopAll()
			for n := range silent {
				key := types.NamespacedName{Namespace: db.Namespace, Name: fmt.Sprint("silent-", n)}
				s.create(key, func(i int) string { return fmt.Sprintf("127.1.%d.%d", n, i) })
				s.must(m.Update(key, "test"))
			}
			s.await("db-0")
			time.Sleep(1500 * time.Millisecond)
			s.change(s.model.servers[0].crash)
			m.UpdateNoStart(db, "pod/db-0")
			took = s.await("db-1")
		})
		return took
	}
	if alone, among := failover(0), failover(200); alone > 20*time.Millisecond || among > 20*time.Millisecond {
		t.Errorf("a failover takes %s alone and %s among 200 silent clusters; it should wait for no tick and no timeout", alone, among)
	}
}

func TestASuccessorFinishesAFailoverAfterAnyStatement(t *testing.T) {
	// Two receivers are stopped, two statements prepare the primary, two the replica, and two open it.
	for last := 1; last <= 8; last++ {
		synctest.Test(t, func(t *testing.T) {
			s := newStage(t)
			first := s.start()
			s.await("db-0")
			time.Sleep(time.Second)
			s.change(s.model.servers[0].write)
			s.change(func() { s.model.servers[0].crash(); s.statements = last })
			time.Sleep(10 * time.Second)
			if first.ctx.Err() == nil {
				t.Errorf("a failover has fewer than %d statements", last)
			}
			first.StopAll()

			defer s.start().StopAll()
			s.await("db-1")
			if recoveries := s.cluster().Status.Recoveries; len(recoveries) != 1 {
				t.Errorf("death after statement %d: recoveries %v", last, recoveries)
			}
		})
	}
}

func TestAFailoverIsToldAndCountedOnceWhenItsRecordIsStoredAnd(t *testing.T) {
	for name, dies := range map[string]bool{"the operator dies": true, "the reply is lost": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newStage(t)
				s.Client = interceptor.NewClient(s.api, interceptor.Funcs{
					SubResourcePatch: func(ctx context.Context, c client.Client, _ string, o client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
						data, _ := patch.Data(o)
						if err := c.Status().Patch(ctx, o, patch); err != nil || !strings.Contains(string(data), `"primary":"db-1"`) {
							return err
						}
						if dies {
							s.die()
						}
						return errRefused
					},
				})
				first := s.start()
				defer first.StopAll()
				s.await("db-0")
				s.change(s.model.servers[0].crash)
				time.Sleep(10 * time.Second)
				if dies {
					first.StopAll()
					defer s.start().StopAll()
				}
				s.await("db-1")
				s.wantOneFailover()
			})
		})
	}
}

func TestAFailoverTakesFourRequestsThoughTheKubeletWritesTheDeadPod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		var requests []string
		note := func(verb string, name string) { s.change(func() { requests = append(requests, verb+" "+name) }) }
		pod := &corev1.Pod{}
		report := func(state corev1.ContainerState) {
			s.must(s.api.Get(t.Context(), types.NamespacedName{Namespace: db.Namespace, Name: "db-0"}, pod))
			pod.Status.ContainerStatuses[0].State = state
			s.must(s.api.Status().Update(t.Context(), pod))
		}
		s.Client = interceptor.NewClient(s.api, interceptor.Funcs{
			Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object, _ ...client.GetOption) error {
				note("get", key.Name)
				return c.Get(ctx, key, o)
			},
			Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, _ ...client.PatchOption) error {
				if note("patch", o.GetName()); o.GetName() == pod.Name {
					report(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}})
				}
				return c.Patch(ctx, o, patch)
			},
			SubResourcePatch: func(ctx context.Context, c client.Client, _ string, o client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
				note("patch", o.GetName())
				return c.Status().Patch(ctx, o, patch)
			},
		})
		defer s.start().StopAll()
		s.await("db-0")
		time.Sleep(1500 * time.Millisecond)
		synctest.Wait()

		s.change(func() { s.model.servers[0].crash(); requests = nil })
		report(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137}})
		s.await("db-1")
		// The last of these reports that the cluster is available, and no client waits for it.
		s.change(func() {
			if want := []string{"patch db-0", "patch db", "patch db", "patch db-1", "patch db"}; !slices.Equal(requests, want) {
				t.Errorf("requests %q, want %q", requests, want)
			}
		})
	})
}

func TestADeposalThatArrivesLateLeavesAReadyPrimaryItsLabel(t *testing.T) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: "db-0", UID: "uid", Labels: map[string]string{v1.LabelRole: v1.RolePrimary}, Annotations: map[string]string{"a": "b"},
		},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: mysqld.Container}}},
	}
	want := marks{deposed: "token"}
	patch := deposal(pod, want)
	for _, ready := range []bool{false, true} {
		now := pod.DeepCopy()
		now.Status.ContainerStatuses[0].Ready = ready
		err := newAPI(now).Patch(t.Context(), now, patch)
		if deposed := marksOf(now) == want; deposed == ready || (err != nil) != ready {
			t.Errorf("ready %t: the marks are %+v, and the error is %v", ready, marksOf(now), err)
		}
	}
}

func TestACacheThatNeverCatchesUpDoesNotHoldUpAFailover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		s.Cache = newStage(t).api
		defer s.start().StopAll()
		s.await("db-0")
		time.Sleep(time.Second)

		// Others write too, which makes the loop's first attempts conflict.
		cluster, pod := s.cluster(), &corev1.Pod{}
		cluster.Status.Analysis = v1.DeadPrimary
		s.must(s.api.Status().Update(t.Context(), cluster))
		s.must(s.api.Get(t.Context(), types.NamespacedName{Namespace: db.Namespace, Name: "db-0"}, pod))
		s.must(s.api.Update(t.Context(), pod))

		s.change(s.model.servers[0].crash)
		s.await("db-1")
		s.wantOneFailover()
		if analysis := s.cluster().Status.Analysis; analysis != v1.DeadPrimary {
			t.Errorf("the loop has changed the analysis to %q", analysis)
		}
	})
}

func TestNoServerIsChangedUntilTheRecordIsStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		s.Client = interceptor.NewClient(s.api, interceptor.Funcs{
			SubResourcePatch: func(ctx context.Context, c client.Client, _ string, o client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
				if data, _ := patch.Data(o); strings.Contains(string(data), `"primary":"db-1"`) {
					return errRefused
				}
				return c.Status().Patch(ctx, o, patch)
			},
		})
		defer s.start().StopAll()
		s.await("db-0")
		s.change(s.model.servers[0].crash)
		time.Sleep(time.Minute)
		s.change(func() {
			for _, replica := range s.model.servers[1:] {
				if replica.receiving || replica.source != addressOf(0) || replica.writable {
					t.Errorf("member %d has been more than fenced: %+v", replica.ordinal, replica)
				}
			}
		})
	})
}

func TestAServerIsNotTakenForAnotherMember(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		pod := &corev1.Pod{}
		s.must(s.api.Get(t.Context(), types.NamespacedName{Namespace: db.Namespace, Name: "db-2"}, pod))
		pod.Status.PodIP = addressOf(1)
		s.must(s.api.Status().Update(t.Context(), pod))
		defer s.start().StopAll()
		time.Sleep(time.Minute)
		if available := meta.FindStatusCondition(s.cluster().Status.Conditions, v1.ConditionAvailable); available.Message != "waiting for db-2" {
			t.Errorf("got %+v", available)
		}
	})
}
