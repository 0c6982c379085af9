package batch_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
)

var loaded = []*scenario.Scenario{
	{File: "s/apps/restart.yaml", Name: "restart", Tags: []string{"apps"}},
	{File: "s/mysql/restart.yaml", Name: "restart", Tags: []string{"mysql", "slow"}},
	{File: "s/mysql/grow.yaml", Name: "grow[size=3]", Tags: []string{"mysql"}, Vars: map[string]any{"size": 3, "note": ""}},
	{File: "s/a.yaml", Name: "twin"},
	{File: "s/b.yaml", Name: "twin"},
}

func TestChooseFiltersAndTellsNamesakesApart(t *testing.T) {
	for _, c := range []struct {
		filter batch.Filter
		want   string
	}{
		{batch.Filter{}, "apps/restart mysql/restart grow[size=3] twin twin~2"},
		{batch.Filter{Name: regexp.MustCompile("^mysql/|size=3")}, "mysql/restart grow[size=3]"},
		{batch.Filter{Tags: []string{"apps", "slow"}}, "apps/restart mysql/restart"},
		{batch.Filter{Tags: []string{"mysql", "!slow"}}, "grow[size=3]"},
		{batch.Filter{Tags: []string{"!mysql"}}, "apps/restart twin twin~2"},
		{batch.Filter{Name: regexp.MustCompile("twin"), Tags: []string{"apps"}}, "no scenario, of 5, has a name that matches /twin/ and the tags apps (in use: apps, mysql, slow)"},
	} {
		chosen, err := batch.Choose(loaded, c.filter)
		var got []string
		for _, s := range chosen {
			got = append(got, s.Name)
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if diff := cmp.Diff(c.want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", c.filter, diff)
		}
	}
}

func TestShardsAreDisjointAndComplete(t *testing.T) {
	describe := func(jobs []batch.Job) (lines []string) {
		for _, job := range jobs {
			lines = append(lines, fmt.Sprint(job.Scenario.File, job.Name, job.Seed))
		}
		return slices.Sorted(slices.Values(lines))
	}
	whole := batch.Plan{Seed: 7, Repeat: 3}.Jobs(loaded)
	if len(whole) != 15 || whole[14].Seed != 9 {
		t.Fatalf("got %v, want 15 jobs with the seeds 7 to 9", describe(whole))
	}
	for count := 1; count <= 17; count++ {
		var parts []batch.Job
		for index := range count {
			parts = append(parts, batch.Plan{Seed: 7, Repeat: 3, Shard: &report.Shard{Index: index, Count: count}}.Jobs(loaded)...)
		}
		if diff := cmp.Diff(describe(whole), describe(parts)); diff != "" {
			t.Errorf("%d shards (-want +got):\n%s", count, diff)
		}
	}
}

func TestReplayChoosesTheOneRunAndSurvivesAShell(t *testing.T) {
	plan := batch.Plan{Set: map[string]string{"note": "it's here", "elsewhere": "1"}, Flags: []string{"--mysql", "local"}}
	want := `seatrial run s/mysql/grow.yaml --run '\[size=3\]' --set 'note=it'\''s here' --mysql local --seed 7`
	if got := plan.Replay(loaded[2], 7); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
