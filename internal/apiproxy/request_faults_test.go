package apiproxy_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/scenario"
)

func (b *bench) create(d dialect, name string) error {
	_, err := b.configMaps(d).Create(b.Context(), configMap(name, "1"), metav1.CreateOptions{})
	return err
}

func TestErrorAnswersInTheAPIsOwnFormAndDoesNotForward(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		for code, is := range map[int]func(error) bool{
			500: apierrors.IsInternalError, 409: apierrors.IsConflict, 403: apierrors.IsForbidden,
			404: apierrors.IsNotFound, 503: apierrors.IsServiceUnavailable, 422: apierrors.IsInvalid,
		} {
			armed := b.inject(scenario.Inject{Fault: apiproxy.Error, Code: code, Times: 1})
			if err := b.create(d, "a"); !is(err) {
				b.Errorf("code %d gave %#v", code, err)
			}
			<-armed.Spent()
		}
		b.want("stored", b.stored())
		b.must(b.create(d, "a"))
	})
}

func TestAClientThatIsToldToSlowDownTriesAgainByItself(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.inject(scenario.Inject{Fault: apiproxy.Error, Code: 429, Times: 1})
	b.must(b.create(dialect{}, "a"))
	b.want("requests", b.requests(), "create configmaps a 429 error", "create configmaps a 201")
}

func TestLoseReplyCommitsAndAnswersWithATimeout(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		b.inject(scenario.Inject{Fault: apiproxy.LoseReply, Times: 1})
		if err := b.create(d, "a"); !apierrors.IsTimeout(err) {
			b.Errorf("got %v", err)
		}
		b.want("stored", b.stored(), "a=1")
		b.want("requests", b.requests(), "create configmaps a 504 lose-reply")
	})
}

func TestACrashComesBeforeOrAfterTheCommitAndLeavesNoReply(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		b.inject(scenario.Inject{Fault: apiproxy.CrashBefore, When: scenario.When{Name: "a"}, Times: 1})
		b.inject(scenario.Inject{Fault: apiproxy.CrashAfter, When: scenario.When{Name: "b*"}, Times: 1})
		if err := b.create(d, "b_invalid"); !apierrors.IsInvalid(err) {
			b.Errorf("a write that did not commit gave %v", err)
		}
		for crashes, name := range []string{"a", "b"} {
			err := b.create(d, name)
			if _, answered := err.(apierrors.APIStatus); err == nil || answered || int(b.crashes.Load()) != crashes+1 {
				b.Errorf("%s: got %v after %d crashes", name, err, b.crashes.Load())
			}
		}
		b.want("stored", b.stored(), "b=1")
		b.want("requests", b.requests(), "create configmaps b_invalid 422", "create configmaps a 0 crash-before", "create configmaps b 0 crash-after")
	})
}

func TestDelayHoldsARequestForItsTimeOrUntilHealed(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		const by = 200 * time.Millisecond
		b.inject(scenario.Inject{Fault: apiproxy.Delay, By: by, Times: 1})
		began := time.Now()
		if b.must(b.create(d, "a")); time.Since(began) < by {
			b.Errorf("it took %s", time.Since(began))
		}

		armed := b.inject(scenario.Inject{Fault: apiproxy.Delay, By: time.Hour, When: scenario.When{Name: "b"}})
		done := make(chan error)
		go func() { done <- b.create(d, "b") }()
		b.eventually("the fault to fire", func() bool { return armed.Fired() == 1 })
		b.must(b.create(d, "c"))
		b.must(b.faults.AwaitForwarded(b.Context()))
		b.want("stored meanwhile", b.stored(), "a=1", "c=1")
		armed.Heal()
		b.must(<-done)
	})
}

func TestNthAndTimesChooseAmongTheMatchingRequests(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.inject(scenario.Inject{Fault: apiproxy.Error, When: scenario.When{Verb: "write", Resource: "configmaps", Name: "x-*", Nth: 2}, Times: 2})
	b.faults.Arm(apiproxy.Fault{Parties: []history.Party{"controller/o", "controller/op/1"}, Inject: scenario.Inject{Fault: apiproxy.Error}})
	var failed []string
	for _, name := range []string{"x-1", "y", "x-2", "z", "x-3", "x-4"} {
		if b.create(dialect{}, name) != nil {
			failed = append(failed, name)
		}
	}
	b.want("failed", failed, "x-2", "x-3")
}

func TestAWriteIsRecordedWithItsNameAndRevision(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		configMaps := b.configMaps(d)
		made, err := configMaps.Create(b.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "a-"}}, metav1.CreateOptions{})
		b.must(err)
		_, err = configMaps.Update(b.Context(), made, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
		b.must(err)
		b.must(configMaps.Delete(b.Context(), made.Name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}))
		var got []string
		for _, entry := range b.history.Entries() {
			if r := entry.Request; r != nil {
				got = append(got, fmt.Sprint(r.Verb, " ", r.Name, " ", r.GenerateName, " ", r.Revision, " ", r.DryRun))
			}
		}
		b.want("requests", got,
			"create "+made.Name+" a- "+made.ResourceVersion+" false", "update "+made.Name+"  0 true", "delete "+made.Name+"  0 true")
	})
}

func TestGivingUpALeaseIsToldFromRenewingIt(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		leases := b.client(d).CoordinationV1().Leases(b.namespace)
		lease, err := leases.Create(b.Context(), &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: "lock"}, Spec: coordinationv1.LeaseSpec{HolderIdentity: new("me")},
		}, metav1.CreateOptions{})
		b.must(err)
		lease.Spec.HolderIdentity = new("")
		_, err = leases.Update(b.Context(), lease, metav1.UpdateOptions{})
		b.must(err)
		var got []string
		for _, entry := range b.history.Entries() {
			if r := entry.Request; r != nil {
				got = append(got, fmt.Sprint(r.Verb, " ", r.Released))
			}
		}
		b.want("requests", got, "create false", "update true")
	})
}

func TestAChangeInTheHistoryHasItsRequestOnceForwardedOnesAreAwaited(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	for n := range 50 {
		name, done := fmt.Sprint("a", n), make(chan error)
		seq := len(b.history.Entries())
		go func() { done <- b.create(dialect{}, name) }()
		for stored := false; !stored; {
			entries, grown := b.history.Since(seq)
			for _, entry := range entries {
				stored = stored || entry.Change != nil && entry.Change.Name == name
			}
			if !stored {
				<-grown
			}
		}
		b.must(b.faults.AwaitForwarded(t.Context()))
		if got := len(b.requests()); got != n+1 {
			t.Errorf("%d requests are recorded after %d changes", got, n+1)
		}
		b.must(<-done)
	}
}

func TestAPartitionIsSilenceAndLosesNoEvent(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		o := b.observe(d)
		heal := b.links.Impair(network.Fault{Parties: []history.Party{party}, From: []history.Party{scenario.KindAPIServer}}).Heal
		b.put("a", "1")
		ctx, cancel := context.WithTimeout(b.Context(), 200*time.Millisecond)
		defer cancel()
		if _, err := b.configMaps(d).Get(ctx, "a", metav1.GetOptions{}); ctx.Err() == nil {
			b.Errorf("across a partition, a get gave %v", err)
		}
		b.want("events meanwhile", o.seen())
		_ = heal()
		o.awaitEvents("add a=1")
	})
}

func TestWhenSelectsRequests(t *testing.T) {
	status := &history.Request{Verb: "update", Group: "example.com", Resource: "widgets", Subresource: "status", Name: "a"}
	generated := &history.Request{Verb: "create", Resource: "pods", Name: "web-x7k2p", GenerateName: "web-"}
	lease := &history.Request{Verb: "update", Group: "coordination.k8s.io", Resource: "leases"}
	exec := &history.Request{Verb: "exec", Resource: "pods", Subresource: "exec", Name: "db-0"}
	for _, test := range []struct {
		when    scenario.When
		request *history.Request
		want    bool
	}{
		{scenario.When{}, status, true},
		{scenario.When{Verb: "write", Resource: "widgets/status"}, status, true},
		{scenario.When{Resource: "widgets.example.com/status"}, status, true},
		{scenario.When{Resource: "widgets.other.com/status"}, status, false},
		{scenario.When{Resource: "widgets"}, status, false},
		{scenario.When{Verb: "patch"}, status, false},
		{scenario.When{Name: "web-"}, generated, true},
		{scenario.When{Name: "db-*"}, generated, false},
		{scenario.When{Verb: "write"}, lease, false},
		{scenario.When{Resource: "leases"}, lease, true},
		{scenario.When{}, &history.Request{Verb: "create", Group: "events.k8s.io", Resource: "events"}, false},
		{scenario.When{Verb: "exec", Resource: "pods"}, exec, true},
		{scenario.When{Verb: "write"}, exec, false},
		{scenario.When{Verb: "delete"}, &history.Request{Verb: "deletecollection", Resource: "pods"}, true},
	} {
		if got := apiproxy.Matches(test.when, test.request); got != test.want {
			t.Errorf("%+v of %s: got %t", test.when, apiproxy.Describe(test.request), got)
		}
	}
}

func TestTheNearestRequestsComeFirst(t *testing.T) {
	var entries []history.Entry
	for _, r := range []history.Request{
		{Verb: "list", Resource: "pods"},
		{Verb: "get", Resource: "secrets", Name: "a"},
		{Verb: "patch", Resource: "secrets", Name: "a"},
		{Verb: "patch", Resource: "secrets", Name: "a"},
	} {
		entries = append(entries, history.Entry{Request: &r})
	}
	got := fmt.Sprintf("%q", apiproxy.Nearest(scenario.When{Verb: "update", Resource: "secrets"}, entries))
	if want := `["patch secrets a (2 times)" "get secrets a" "list pods"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAWriteThatIsStillRefusedIsExplained(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		write := func(name, key string) {
			_, _ = b.configMaps(d).Create(b.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{key: ""}}, metav1.CreateOptions{})
		}
		write("mended", "not a key")
		write("broken", "not a key")
		write("mended", "key")
		write("mended", "key")
		_ = b.configMaps(d).Delete(b.Context(), "gone", metav1.DeleteOptions{})
		refused := apiproxy.StillRefused(b.history.Entries())
		if len(refused) != 1 || !strings.HasPrefix(refused[0], party+` could not create configmaps broken: ConfigMap "broken" is invalid: data[not a key]`) {
			b.Errorf("got %q", refused)
		}
	})
}
