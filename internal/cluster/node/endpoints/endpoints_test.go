package endpoints_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/internal/cluster/node/endpoints"
)

var labels = map[string]string{"app": "web"}

func service() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       corev1.ServiceSpec{Selector: labels, Ports: []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromString("http")}}},
	}
}

func pod(name string, port int32, ready corev1.ConditionStatus) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: port}}}}},
		Status:     corev1.PodStatus{PodIP: "127.1.0.1", Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
}

func TestATerminatingPodServesOnlyWhileNoOtherIsReady(t *testing.T) {
	g, web := NewWithT(t), service()
	up, starting, leaving := pod("up", 1, "True"), pod("starting", 1, "False"), pod("leaving", 1, "True")
	leaving.DeletionTimestamp = &metav1.Time{}
	backends := func(pods ...*corev1.Pod) []*corev1.Pod { return endpoints.Backends(web, web.Spec.Ports[0], pods) }
	g.Expect(backends(up, starting, leaving)).To(ConsistOf(up))
	g.Expect(backends(starting, leaving)).To(ConsistOf(leaving))
	g.Expect(endpoints.Legacy(web, []*corev1.Pod{leaving}).Subsets).To(BeEmpty())

	web.Spec.PublishNotReadyAddresses = true
	g.Expect(backends(up, starting, leaving)).To(HaveLen(3))
}

func TestAServiceSelectsNoPodThatHasFinishedOrIsElsewhere(t *testing.T) {
	up, done, elsewhere, other := pod("up", 1, "True"), pod("done", 1, "False"), pod("elsewhere", 1, "True"), pod("other", 1, "True")
	done.Status.Phase, elsewhere.Namespace, other.Labels = corev1.PodSucceeded, "far", nil
	NewWithT(t).Expect(endpoints.Selected(service(), slices.Values([]*corev1.Pod{up, done, elsewhere, other}))).To(ConsistOf(up))
}

func TestSlicesAreSplitByPortAndByTheHundred(t *testing.T) {
	g := NewWithT(t)
	pods := []*corev1.Pod{pod("odd", 9090, "True")}
	for i := range 101 {
		pods = append(pods, pod(fmt.Sprint(i), 8080, "True"))
	}
	shapes := map[string]string{}
	for _, slice := range endpoints.Slices(service(), pods, nil) {
		shapes[slice.Name] = fmt.Sprintf("%d on %d", len(slice.Endpoints), *slice.Ports[0].Port)
	}
	g.Expect(shapes).To(ConsistOf("100 on 8080", "1 on 8080", "1 on 9090"))
	g.Expect(endpoints.Slices(service(), nil, nil)).To(ConsistOf(HaveField("Endpoints", BeEmpty())))
}
