package coverage

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/seatrial/seatrial/internal/history"
)

func TestARightIsUsedOnlyByARequestOfItsControllerThatNeedsIt(t *testing.T) {
	rule := func(group, resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
	}
	lock := rule("", "configmaps", "get", "update")
	lock.ResourceNames = []string{"lock"}
	rules := []rbacv1.PolicyRule{
		lock, rule("", "pods", "get", "delete"), rule("", "pods/exec", "create"), rule("", "secrets", "create", "patch"),
		rule("apps", "*", "*"), rule("batch", "*", "*"), rule("*", "*/status", "update", "patch"),
		rule("example.com", "widgets/finalizers", "update"), rule(rbacv1.GroupName, "roles", "bind"), {NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}},
	}
	run := func(requests ...history.Request) []Right {
		var entries []history.Entry
		for _, request := range requests {
			if request.Party == "" {
				request.Party = "controller/op/1"
			}
			entries = append(entries, history.Entry{Request: &request})
		}
		return RightsOf("op", rules, entries)
	}
	var got []string
	for _, right := range MergeRights(run(
		history.Request{Verb: "get", Resource: "configmaps", Name: "lock"},
		history.Request{Verb: "update", Resource: "configmaps", Name: "other"},
		history.Request{Verb: "exec", Resource: "pods", Subresource: "exec"},
		history.Request{Verb: "delete", Resource: "pods", Party: "controller/operator/0"},
	), run(
		history.Request{Verb: "patch", Resource: "secrets", Code: 201},
		history.Request{Verb: "update", Group: "apps", Resource: "deployments", Subresource: "status"},
	)) {
		got = append(got, fmt.Sprint(right.Subject(), right.Used, right.Unused))
	}
	want := []string{
		"configmaps named lock[get] [update]", "pods[] [delete get]", "pods/exec[create] []", "secrets[create patch] []",
		"*.*/status[update] [patch]", "*.apps[*] []", "*.batch[] [*]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
