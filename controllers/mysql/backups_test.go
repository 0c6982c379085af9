package mysql

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

func TestABackupsServerBeginsAfreshInEachContainerAndSharesOnlyItsLog(t *testing.T) {
	cluster := &v1.MySQLCluster{Spec: v1.MySQLClusterSpec{Storage: new(resource.MustParse("1Gi")), Backup: &v1.Backup{}}}
	server := new(reconciler).cronJob(cluster).Spec.JobTemplate.Spec.Template.Spec.InitContainers[0]
	for option, want := range map[string]bool{"--datadir=": false, "--relay-log=": true} {
		i := slices.IndexFunc(server.Args, func(arg string) bool { return strings.HasPrefix(arg, option) })
		if i < 0 {
			t.Fatalf("%q lack %s", server.Args, option)
		}
		kept := slices.ContainsFunc(server.VolumeMounts, func(m corev1.VolumeMount) bool {
			return strings.HasPrefix(server.Args[i]+"/", option+m.MountPath+"/")
		})
		if kept != want {
			t.Errorf("%s is on a volume: %t, want %t", server.Args[i], kept, want)
		}
	}
}
