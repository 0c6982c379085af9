package clustering

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// No topology controller runs here, as if it were ever so slow.
func TestAnAcknowledgementDoesNotCoverALaterRecovery(t *testing.T) {
	// A failover writes the status twice, and between the two the acknowledgement may take one more.
	for name, c := range map[string]struct{ askedBefore, losesReply int }{
		"it unblocks the failover":          {},
		"it comes as the failover begins":   {askedBefore: 1},
		"it comes as the failover ends":     {askedBefore: 2},
		"the reply to its writing is lost":  {losesReply: 2},
		"the reply to the recovery is lost": {losesReply: 3},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newStage(t)
				ask := func() {
					cluster := s.cluster()
					cluster.Annotations[v1.AnnotationAcknowledge] = "yes"
					s.must(s.api.Update(t.Context(), cluster))
				}
				first := s.start()
				s.await("db-0")
				time.Sleep(time.Second)
				first.StopAll()

				cluster := s.cluster()
				cluster.Status.Recoveries = []v1.Recovery{{From: "db-2", To: "db-0", Promoted: metav1.NowMicro()}}
				s.must(s.api.Status().Update(t.Context(), cluster))
				if c.askedBefore == 0 {
					cluster.Spec.FailoverBlock.Duration = time.Hour
					s.must(s.api.Update(t.Context(), cluster))
					ask()
				}
				writes := 0
				s.Client = interceptor.NewClient(s.api, interceptor.Funcs{
					SubResourcePatch: func(ctx context.Context, api client.Client, _ string, o client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
						if writes++; writes == c.askedBefore {
							ask()
						}
						if err := api.Status().Patch(ctx, o, patch); err != nil || writes != c.losesReply {
							return err
						}
						return errRefused
					},
				})
				s.change(s.model.servers[0].crash)
				defer s.start().StopAll()
				s.await("db-1")

				cluster = s.cluster()
				var acknowledged []bool
				for _, recovery := range cluster.Status.Recoveries {
					acknowledged = append(acknowledged, recovery.Acknowledged)
				}
				if _, asked := cluster.Annotations[v1.AnnotationAcknowledge]; asked || !slices.Equal(acknowledged, []bool{true, false}) {
					t.Errorf("the recoveries are acknowledged %v, and the annotations are %v", acknowledged, cluster.Annotations)
				}
			})
		})
	}
}
