package mysql

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

func TestAStatefulSetFollowsTheSpecAndKeepsWhatOthersAdd(t *testing.T) {
	limited := corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}}
	cluster := &v1.MySQLCluster{Spec: v1.MySQLClusterSpec{Replicas: 3, Image: "mysql:8.4", Storage: new(resource.MustParse("1Gi")), Resources: limited}}
	have := statefulSet(cluster, "", "")
	have.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"] = "now"
	have.Spec.Template.Spec.DNSPolicy = corev1.DNSClusterFirst
	before := have.DeepCopy()
	if syncStatefulSet(have, statefulSet(cluster, "", "")); !cmp.Equal(have, before) {
		t.Errorf("with the same spec it changes:\n%s", cmp.Diff(before, have))
	}

	cluster.Spec.Resources = corev1.ResourceRequirements{}
	if syncStatefulSet(have, statefulSet(cluster, "", "")); len(have.Spec.Template.Spec.Containers[0].Resources.Limits) > 0 {
		t.Error("a limit that was taken away stays")
	}
	cluster.Spec.Image = "mysql:8.4.3"
	syncStatefulSet(have, statefulSet(cluster, "", ""))
	if template := have.Spec.Template; template.Spec.Containers[0].Image != "mysql:8.4.3" || len(template.Annotations) != 3 {
		t.Errorf("after a change of image it has %s and %v", template.Spec.Containers[0].Image, template.Annotations)
	}
}
