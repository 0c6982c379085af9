package apiproxy_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
)

func TestSixteenRunsWithTheSameNamesNeverSeeEachOther(t *testing.T) {
	t.Parallel()
	var runs []*observer
	for n := range 16 {
		runs = append(runs, newBench(t).observe(dialect{protobuf: n%2 == 0, plainLists: n%4 < 2}))
	}
	for n, o := range runs {
		o.put("a", fmt.Sprint(n))
	}
	for n, o := range runs {
		o.put("b", "last")
		o.awaitEvents(fmt.Sprint("add a=", n), "add b=last")
	}
}

func TestNarrowingKeepsAClientsOwnSelectorAndItsPages(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		for _, run := range []*bench{b, newBench(b.TB)} {
			for _, name := range []string{"a", "b", "x", "z"} {
				run.put(name, run.namespace)
			}
		}
		configMaps := b.client(d).CoreV1().ConfigMaps("")
		pages := pager.New(pager.SimplePageFunc(func(options metav1.ListOptions) (runtime.Object, error) { return configMaps.List(b.Context(), options) }))
		var got []string
		b.must(pages.EachListItem(b.Context(), metav1.ListOptions{LabelSelector: "test", FieldSelector: "metadata.name!=b", Limit: 1}, func(object runtime.Object) error {
			got = append(got, describe(object))
			return nil
		}))
		b.want("listed", got, "a="+b.namespace, "x="+b.namespace, "z="+b.namespace)
		if pages := len(b.requests()); pages < 3 {
			b.Errorf("it took %d pages", pages)
		}
	})
}

// clusterRoles makes another run's cluster-scoped object, then the run's own and
// nobody's, and returns the options that select the three.
func (b *bench) clusterRoles() metav1.ListOptions {
	b.Helper()
	for _, owner := range []string{"another", b.namespace, ""} {
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: b.namespace + ".of-" + owner, Labels: map[string]string{"set": b.namespace}}}
		if owner != "" {
			role.Labels[history.RunLabel] = owner
		}
		_, err := b.direct.RbacV1().ClusterRoles().Create(b.Context(), role, metav1.CreateOptions{})
		b.must(err)
	}
	return metav1.ListOptions{LabelSelector: "set=" + b.namespace}
}

func (b *bench) wantOwnAndNobodys(what string, names []string) {
	b.Helper()
	slices.Sort(names)
	b.want(what, names, b.namespace+".of-", b.namespace+".of-"+b.namespace)
}

func (b *bench) namesIn(list runtime.Object, err error) (names []string) {
	b.Helper()
	b.must(err)
	b.must(meta.EachListItem(list, func(object runtime.Object) error {
		names = append(names, object.(metav1.Object).GetName())
		return nil
	}))
	return names
}

// initialNames reads a streamed list up to the bookmark that ends it.
func (b *bench) initialNames(watcher watch.Interface, err error) (names []string) {
	b.Helper()
	b.must(err)
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		object := event.Object.(metav1.Object)
		if event.Type == watch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true" {
			return names
		}
		names = append(names, object.GetName())
	}
	b.Fatal("the streamed list has no end")
	return nil
}

func TestOtherRunsClusterScopedObjectsAreHidden(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		options := b.clusterRoles()
		streamed := options
		streamed.SendInitialEvents, streamed.AllowWatchBookmarks, streamed.ResourceVersionMatch = new(true), true, metav1.ResourceVersionMatchNotOlderThan

		whole := b.client(d).RbacV1().ClusterRoles()
		b.wantOwnAndNobodys("a list", b.namesIn(whole.List(b.Context(), options)))
		b.wantOwnAndNobodys("a streamed list", b.initialNames(whole.Watch(b.Context(), streamed)))
		partial := metadata.NewForConfigOrDie(d.of(b.proxy.Config())).Resource(rbacv1.SchemeGroupVersion.WithResource("clusterroles"))
		b.wantOwnAndNobodys("a list of metadata", b.namesIn(partial.List(b.Context(), options)))
		b.wantOwnAndNobodys("a streamed list of metadata", b.initialNames(partial.Watch(b.Context(), streamed)))

		namespaces := b.namesIn(b.client(d).CoreV1().Namespaces().List(b.Context(), metav1.ListOptions{}))
		b.want("namespaces of tests", slices.DeleteFunc(namespaces, func(name string) bool { return !strings.HasPrefix(name, "test-") }), b.namespace)
	})
}

func TestTablesAreNarrowedAndKeepTheirColumns(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	options := b.clusterRoles()
	tables := func() *rest.Request {
		return b.client(dialect{}).RbacV1().RESTClient().Get().Resource("clusterroles").Param("labelSelector", options.LabelSelector).
			SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io")
	}
	firstCells := func(table metav1.Table) (cells []string) {
		for _, row := range table.Rows {
			cells = append(cells, row.Cells[0].(string))
		}
		return cells
	}
	body, err := tables().Param("includeObject", "None").DoRaw(t.Context())
	b.must(err)
	var table metav1.Table
	b.must(json.Unmarshal(body, &table))
	b.wantOwnAndNobodys("a table", firstCells(table))

	// The first event, which alone names the columns, is about the other run's object.
	first, err := b.direct.RbacV1().ClusterRoles().Get(t.Context(), b.namespace+".of-another", metav1.GetOptions{})
	b.must(err)
	var revision int64
	_, err = fmt.Sscan(first.ResourceVersion, &revision)
	b.must(err)
	stream, err := tables().Param("watch", "true").Param("resourceVersion", fmt.Sprint(revision-1)).Stream(t.Context())
	b.must(err)
	defer stream.Close()
	var names []string
	for decoder, columns := json.NewDecoder(stream), 0; len(names) < 2; {
		var event struct{ Object metav1.Table }
		b.must(decoder.Decode(&event))
		if columns += len(event.Object.ColumnDefinitions); columns == 0 {
			t.Fatal("a row came before the columns")
		}
		names = append(names, firstCells(event.Object)...)
	}
	b.wantOwnAndNobodys("a watch of tables", names)
}

func TestWritesThatOtherRunsWouldSeeAreRefusedAndReported(t *testing.T) {
	t.Parallel()
	var reported []string
	b := newBench(t, func(o *apiproxy.Options) {
		o.OnClusterWrite = func(r *history.Request) { reported = append(reported, apiproxy.Describe(r)) }
	})
	client, ctx, named := b.client(dialect{protobuf: true}), t.Context(), metav1.ObjectMeta{Name: b.namespace}
	_, role := client.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: named}, metav1.CreateOptions{})
	_, elsewhere := client.CoreV1().ConfigMaps("default").Create(ctx, configMap("a", "1"), metav1.CreateOptions{})
	_, event := client.CoreV1().Events(history.RunNamespacePrefix+"other").Create(ctx, &corev1.Event{ObjectMeta: metav1.ObjectMeta{Name: "e"}}, metav1.CreateOptions{})
	for _, err := range []error{role, elsewhere, event, client.CoreV1().Namespaces().Delete(ctx, "other", metav1.DeleteOptions{})} {
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "isolation: cluster") {
			t.Errorf("got %v", err)
		}
	}

	_, err := client.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: named}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	b.must(err)
	_, err = client.AuthorizationV1().SelfSubjectRulesReviews().Create(ctx,
		&authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: b.namespace}}, metav1.CreateOptions{})
	b.must(err)
	own, err := client.CoreV1().Namespaces().Get(ctx, b.namespace, metav1.GetOptions{})
	b.must(err)
	_, err = client.CoreV1().Namespaces().Update(ctx, own, metav1.UpdateOptions{})
	b.must(err)
	b.want("reported", reported, "create clusterroles "+b.namespace, "create configmaps a", "create events e", "delete namespaces other")
}

func TestOnlyAMissingRuleIsReportedAsForbidden(t *testing.T) {
	t.Parallel()
	var reported []string
	b := newBench(t, func(o *apiproxy.Options) {
		o.Impersonate = apiproxy.User{Name: "nobody"}
		o.OnForbidden = func(r *history.Request, _ string) { reported = append(reported, apiproxy.Describe(r)) }
	})
	for _, d := range []dialect{{}, {protobuf: true}} {
		if err := b.create(d, "a"); !apierrors.IsForbidden(err) {
			t.Errorf("got %v", err)
		}
	}
	config := b.proxy.Config()
	config.Impersonate = rest.ImpersonationConfig{UserName: "someone", Groups: []string{"system:masters"}}
	if _, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets(b.namespace).List(t.Context(), ours); !apierrors.IsForbidden(err) {
		t.Errorf("acting as someone else without the right to gave %v", err)
	}
	b.want("reported", reported, "create configmaps a", "create configmaps a", "list secrets")

	admin := newBench(t, func(o *apiproxy.Options) {
		o.OnForbidden = func(_ *history.Request, message string) { t.Errorf("reported: %s", message) }
	})
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: corev1.PodSpec{PriorityClassName: "none", Containers: []corev1.Container{{Name: "a", Image: "a"}}}}
	if _, err := admin.client(dialect{}).CoreV1().Pods(admin.namespace).Create(t.Context(), pod, metav1.CreateOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("a pod that admission refuses gave %v", err)
	}
}
