package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/seatrial/seatrial/internal/check/verdict"
)

func shard(t *testing.T, index, count int, runs ...verdict.Run) string {
	dir := fmt.Sprintf("shards/%d-of-%d", index, count)
	command(t, dir, Report{Seed: 7, Shard: &Shard{Index: index, Count: count}, Seconds: float64(index + 1), Runs: runs})
	return dir
}

func merge(t *testing.T, out string, dirs ...string) Report {
	t.Helper()
	r, err := mergeInto(out, dirs)
	check(t, err)
	return r
}

func TestVersion1StillOpensWithItsTimelineAndFindings(t *testing.T) {
	out := t.TempDir()
	r := merge(t, out, version1)
	same(t, stored(t, version1).Runs, r.Runs)
	same(t, true, strings.Contains(contents(t, r.Exploration.Findings[0].File), "- expect: secret/db"))
	for _, want := range []string{"patch pods/db-1: 200 OK", "promoting db-1", "mark healthy at revision 12", "holds 4 of the clients' rows"} {
		if !strings.Contains(unpacked(t, out, pageFile), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestShardsMergeInOrderFromTheDirectoryThatHoldsThem(t *testing.T) {
	t.Chdir(t.TempDir())
	shard(t, 1, 3, failed("b", "no"), passed("a"))
	shard(t, 0, 3, passed("a"))
	shard(t, 2, 3)
	r := merge(t, "out", "shards")
	same(t, r, stored(t, "out"))
	var runs []string
	for _, run := range r.Runs {
		runs = append(runs, run.Name+" in "+run.Dir)
	}
	same(t, []string{"a in runs/a", "b in runs/b", "a (shard 1/3) in runs/a-2"}, runs)
	same(t, []float64{7, 3, ExitFailed}, []float64{float64(r.Seed), r.Seconds, float64(r.ExitStatus())})
	same(t, []string{"a/history.jsonl", "a-2/history.jsonl", "b/history.jsonl"}, files(t, "out/runs"))
}

func TestAnIncompleteSetOfShardsIsNeverAPass(t *testing.T) {
	t.Chdir(t.TempDir())
	first, second, other := shard(t, 0, 2, passed("a")), shard(t, 1, 2, passed("b")), shard(t, 1, 4, passed("c"))
	command(t, "cut", Report{Shard: &Shard{Index: 1, Count: 2}, Interrupted: true})
	for want, dirs := range map[string][]string{
		"shard 1/2 is missing":                          {first},
		"shards 0/4, 2/4, 3/4 are missing":              {first, second, other},
		"shard 1/2 was interrupted":                     {first, "cut"},
		"shard 1/2 is missing; lost has no report.json": {first, "lost"},
		"shard 0/2 is given twice, in shards/0-of-2 and shards/0-of-2; the first is counted": {first, first, second},
	} {
		r := merge(t, "out", dirs...)
		same(t, want, strings.Join(r.Errors, "; "))
		same(t, ExitInconclusive, r.ExitStatus())
	}
}

func TestShardsThatAllHadNothingToDoAreNotAPass(t *testing.T) {
	t.Chdir(t.TempDir())
	same(t, []string{"no scenario ran"}, merge(t, "out", shard(t, 0, 2), shard(t, 1, 2)).problems())
}

func TestExplorationsAddUpAndListEachBugOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	for i := range 2 {
		d, err := Open(fmt.Sprint("shards/", i))
		check(t, err)
		file, err := d.SaveFinding("lag", fmt.Append(nil, "from ", i))
		check(t, err)
		explored := &Exploration{Planned: 5, Ran: 4, Fired: 3, Left: map[string]int{"skip": 1}, Findings: []Finding{
			{File: file, Summary: fmt.Sprint("bug ", i)}, {Summary: "shared", Fault: fmt.Sprint("fault ", i)},
		}}
		check(t, errors.Join(d.Write(Report{Shard: &Shard{Index: i, Count: 2}, Exploration: explored}), d.Close()))
	}
	same(t, &Exploration{
		Planned: 10, Ran: 8, Fired: 6, Left: map[string]int{"skip": 2},
		Findings: []Finding{
			{File: "out/findings/lag.yaml", Summary: "bug 0"},
			{Summary: "shared", Fault: "fault 0", Alike: []string{"fault 1"}},
			{File: "out/findings/lag-2.yaml", Summary: "bug 1"},
		},
	}, merge(t, "out", "shards").Exploration)
	same(t, "from 1", contents(t, "out/findings/lag-2.yaml"))
}

func TestRenderingInPlaceKeepsTheRunsAndTheShard(t *testing.T) {
	t.Chdir(t.TempDir())
	dir := shard(t, 0, 2, passed("a"))
	before := contents(t, dir, jsonFile)
	check(t, os.Remove(filepath.Join(dir, pageFile)))
	merge(t, dir, dir)
	wantNoneGreen(t, dir, "shard 1/2 is missing")
	var want Report
	check(t, json.Unmarshal([]byte(before), &want))
	same(t, want, stored(t, dir), cmpopts.EquateEmpty())
	same(t, []string{"index.html", "junit.xml", "report.json", "runs/a/history.jsonl"}, files(t, dir))

	_, err := mergeInto(dir, []string{dir, shard(t, 1, 2)})
	same(t, "the output directory shards/0-of-2 is one of those to merge: choose another with --out", fmt.Sprint(err))
}

func TestADamagedHistoryCostsOnlyItsTimeline(t *testing.T) {
	t.Chdir(t.TempDir())
	command(t, "out", Report{Runs: []verdict.Run{passed("a")}})
	check(t, os.WriteFile("out/runs/a/history.jsonl", []byte(`{"format":"seatrial-history","version":1}`+"\n{\"seq\":"), 0o644))
	same(t, ExitPassed, merge(t, "out", "out").ExitStatus())
	if want := "history.jsonl: line 2: unexpected EOF"; !strings.Contains(contents(t, "out", pageFile), want) {
		t.Errorf("the page does not say %q", want)
	}
}

func TestWhatIsNotAReportIsRefusedWithTheCause(t *testing.T) {
	t.Chdir(t.TempDir())
	for content, want := range map[string]string{
		`{"version":1,"runs":[`:    "report.json is not a Seatrial report: unexpected end of JSON input",
		`{"tests":3}`:              "report.json is not a Seatrial report",
		`{"version":2,"runs":"?"}`: "report.json has version 2 and this Seatrial reads up to 1: upgrade it",
		`{"version":1,"runs":[],"shard":{"index":2,"count":2}}`: "report.json: there is no shard 2/2",
		`{"version":1,"runs":[{"name":"a","dir":"../a"}]}`:      "report.json: the directory of run a, ../a, is outside the report",
	} {
		check(t, os.WriteFile(jsonFile, []byte(content), 0o644))
		_, err := mergeInto("out", []string{"."})
		same(t, want, fmt.Sprint(err))
	}
}

func TestAFindingStillReplaysFromWhereItIsMergedTo(t *testing.T) {
	t.Chdir(t.TempDir())
	const finding = "# The story.\napiVersion: seatrial.dev/v1\nkind: Scenario\nname: lag\ntimeout: 5m0s\nsteps:\n  - apply: %sa.yaml\n"
	check(t, os.WriteFile("a.yaml", []byte("{apiVersion: v1, kind: Pod, metadata: {name: a}}"), 0o644))
	d, err := Open("shards/0")
	check(t, err)
	file, err := d.SaveFinding("lag", fmt.Appendf(nil, finding, "../../../"))
	check(t, errors.Join(err, d.Write(Report{Exploration: &Exploration{Findings: []Finding{{File: file}}}}), d.Close()))
	same(t, fmt.Sprintf(finding, "../../"), contents(t, merge(t, "out", "shards").Exploration.Findings[0].File))
}

func TestMergingADirectoryAgainSeesTheShardsAsTheyAreNow(t *testing.T) {
	t.Chdir(t.TempDir())
	shard(t, 0, 1, passed("a"))
	same(t, ExitPassed, merge(t, "shards", "shards").ExitStatus())
	shard(t, 0, 1, failed("a", "no"))
	same(t, ExitFailed, merge(t, "out", "shards").ExitStatus())
	same(t, ExitFailed, merge(t, "shards", "shards").ExitStatus())
}

func TestACommandThatLeftNoVerdictSpoilsTheMergeOfItsNeighbours(t *testing.T) {
	for want, leave := range map[string]func(dir string){
		"a.yaml:3: no such verb": func(dir string) { check(t, Refuse(dir, errors.New("a.yaml:3: no such verb"))) },
		unfinished: func(dir string) {
			d, err := Open(dir)
			check(t, err)
			check(t, d.Close())
		},
		"has no report.json": func(dir string) {
			command(t, dir, Report{})
			check(t, os.Remove(filepath.Join(dir, jsonFile)))
		},
	} {
		t.Chdir(t.TempDir())
		shard(t, 0, 1, passed("a"))
		leave("shards/other")
		same(t, ExitInconclusive, merge(t, "out", "shards").ExitStatus())
		wantNoneGreen(t, "out", want)
	}
}

// mergeInto is [OpenMerged], and then writes the reports.
func mergeInto(out string, dirs []string) (Report, error) {
	d, merged, err := OpenMerged(out, dirs)
	if err != nil {
		return Report{}, err
	}
	return merged, errors.Join(d.Write(merged), d.Close())
}
