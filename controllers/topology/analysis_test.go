package topology

import (
	"testing"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

func TestAnalysisNamesThePrimarysTrouble(t *testing.T) {
	hears, seeks := replica(mysqld.Connected, 0), replica(mysqld.Connecting, 0)
	alone := primary()
	alone.Acknowledgers = 0
	for name, c := range map[string]struct {
		servers [3]*mysqld.Status
		want    v1.Analysis
	}{
		"all is well":                       {[3]*mysqld.Status{primary(), hears, hears}, v1.NoProblem},
		"only the replicas do not answer":   {[3]*mysqld.Status{primary(), nil, nil}, v1.NoProblem},
		"the replicas are gone":             {[3]*mysqld.Status{alone, nil, nil}, v1.LockedSemiSyncPrimary},
		"they are cut off, unknown to it":   {[3]*mysqld.Status{primary(), seeks, seeks}, v1.LockedSemiSyncPrimary},
		"a replica hears what we cannot":    {[3]*mysqld.Status{nil, seeks, hears}, v1.UnreachablePrimary},
		"nobody hears it":                   {[3]*mysqld.Status{nil, seeks, seeks}, v1.DeadPrimary},
		"it answers from an emptied volume": {[3]*mysqld.Status{{UUID: "second"}, hears, hears}, v1.DeadPrimary},
		"a replica has gone with it":        {[3]*mysqld.Status{nil, nil, seeks}, v1.DeadPrimaryAndSomeReplicas},
	} {
		var members []member
		for i, server := range c.servers {
			members = append(members, member{newPod(i), server})
		}
		if got := analyse(newCluster(), members); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if got := analyse(newCluster(), []member{{newPod(1), hears}, {newPod(2), hears}}); got != v1.DeadPrimary {
		t.Errorf("without its pod: got %s", got)
	}
}
