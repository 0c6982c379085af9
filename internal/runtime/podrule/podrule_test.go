package podrule_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runtimeOf(t *testing.T, image string, rules ...scenario.PodRule) string {
	t.Helper()
	set, err := podrule.Compile(rules)
	if err != nil {
		t.Fatal(err)
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web-0", Labels: map[string]string{"app": "web"}}}
	return set.Choose(pod, &corev1.Container{Name: "main", Image: image}, []string{"ReplicaSet", "Deployment"}).Runtime
}

func TestOnlyTheStockImageIsMySQLByDefault(t *testing.T) {
	for image, want := range map[string]string{
		"mysql": "mysql", "mysql:8.4": "mysql", "docker.io/library/mysql:8": "mysql", "mysql@sha256:00": "mysql",
		"bitnami/mysql:8": "stub", "mysql-exporter:1": "stub", "mysql:5000/app": "stub", "nginx": "stub",
	} {
		if got := runtimeOf(t, image); got != want {
			t.Errorf("%s is %s, want %s", image, got, want)
		}
	}
}

func TestARuleMatchesByAllThatItNames(t *testing.T) {
	for _, c := range []struct {
		rule    scenario.PodRule
		matches bool
	}{
		{scenario.PodRule{}, true},
		{scenario.PodRule{Image: "*/app:*"}, true},
		{scenario.PodRule{Image: "ghcr.io/team/app"}, true},
		{scenario.PodRule{Image: "ghcr.io/team/app:2"}, false},
		{scenario.PodRule{Image: "ghcr.io/team/ap"}, false},
		{scenario.PodRule{Image: "ghcrxio/*"}, false},
		{scenario.PodRule{Pod: "web-?", Container: "main", Labels: "app in (web)", Owner: "deployment"}, true},
		{scenario.PodRule{Pod: "web-?", Container: "side"}, false},
		{scenario.PodRule{Labels: "app!=web"}, false},
		{scenario.PodRule{Owner: "Job"}, false},
	} {
		c.rule.Runtime = podrule.Process
		if got := runtimeOf(t, "ghcr.io/team/app:1", c.rule) == podrule.Process; got != c.matches {
			t.Errorf("%+v matches: %t", c.rule, got)
		}
	}
}

func TestTheLastMatchWins(t *testing.T) {
	if got := runtimeOf(t, "mysql:8", scenario.PodRule{Runtime: "process"}, scenario.PodRule{Runtime: "stub"}, scenario.PodRule{Pod: "other", Runtime: "mysql"}); got != "stub" {
		t.Errorf("got %s", got)
	}
}
