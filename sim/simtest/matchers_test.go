package simtest_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/sim/simtest"
)

func TestMatchersJudgeAsTheOptionsDo(t *testing.T) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "p", Generation: 2},
		Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "a"},
			{Name: "b", Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": resource.MustParse("1Gi")}}},
		}},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: "Ready", Status: "False", Reason: "Starting"},
			{Type: "Initialized", Status: "True", ObservedGeneration: 1},
		}},
	}
	for _, c := range []struct {
		matcher types.GomegaMatcher
		want    string
	}{
		{simtest.HaveCondition("Ready=False"), "matches"},
		{simtest.HaveCondition("Ready = false"), "matches"},
		{simtest.HaveCondition("Ready!=True"), "one condition, such as Ready or Ready=False"},
		{simtest.HaveCondition("Ready"), "want True, got False (Starting)"},
		{simtest.HaveCondition("Initialized"), "for generation 1 of 2"},
		{simtest.HaveSubset("spec: {containers: [{resources: {limits: {memory: 1024Mi}}}]}"), "matches"},
		{simtest.HaveSubset("metadata: {name: q}"), `metadata.name: want "q", got "p"`},
		{simtest.HaveSubset("spce: null"), `there is no field spce; did you mean "spec"`},
		{simtest.HaveSubset(""), "error: matchers_test.go:"},
		{simtest.SatisfyCEL("self.spec.containers.size() == 2"), "matches"},
		{simtest.SatisfyCEL("self.metadata.generation > 5"), "self.metadata.generation is 2"},
		{simtest.SatisfyCEL("self.status.podIP == ''"), "error: "},
		{simtest.SatisfyCEL("self."), "error: "},
	} {
		got := "matches"
		if matched, err := c.matcher.Match(pod); err != nil {
			got = "error: " + err.Error()
		} else if !matched {
			got = c.matcher.FailureMessage(pod)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	if _, err := simtest.HaveCondition("Ready").Match((*corev1.Pod)(nil)); err == nil {
		t.Error("nil was taken for an object")
	}
}
