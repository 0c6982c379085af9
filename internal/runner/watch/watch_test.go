package watch_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"go.uber.org/goleak"

	"github.com/seatrial/seatrial/internal/runner/watch"
	"github.com/seatrial/seatrial/internal/scenario"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// project is a copy of testdata/project.txtar whose scenarios have all been run.
type project struct {
	*watch.Watcher
	t   *testing.T
	dir string
}

func newProject(t *testing.T) project {
	archive, err := txtar.ParseFile("testdata/project.txtar")
	if err != nil {
		t.Fatal(err)
	}
	p := project{t: t, dir: t.TempDir()}
	if err := txtar.Write(archive, p.dir); err != nil {
		t.Fatal(err)
	}
	p.shell("ln -s ../elsewhere/real.yaml manifests/link.yaml")
	in := func(name string) string { return filepath.Join(p.dir, name) }
	options := watch.Options{Paths: []string{in("scenarios")}, Also: []string{in("src")}, Out: in("scenarios/out"), Note: func(note string) { t.Log(note) }}
	if p.Watcher, err = watch.New(options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	if got := p.rerun(); got != everyScenario {
		t.Fatalf("at first %q are stale, want %q", got, everyScenario)
	}
	return p
}

const everyScenario = "built extending kustomized plain scripted"

func (p project) shell(script string) {
	command := exec.Command("sh", "-ec", script)
	command.Dir = p.dir
	if output, err := command.CombinedOutput(); err != nil {
		p.t.Errorf("%s: %v\n%s", script, err, output)
	}
}

// rerun names the scenarios that are stale, or says "mistakes". It adds "rebuild" if that is due.
func (p project) rerun() string {
	var scenarios []*scenario.Scenario
	var err error
	rebuild := p.Load(p.t.Context(), func(onInput func(string, scenario.Input)) {
		scenarios, err = scenario.Load([]string{filepath.Join(p.dir, "scenarios")}, scenario.Options{OnInput: onInput})
	})
	var words []string
	for _, s := range scenarios {
		if p.Stale(s.File) {
			words = append(words, s.Name)
			p.Done(s.File)
		}
	}
	if err != nil {
		p.t.Log(err)
		words = append(words, "mistakes")
	}
	if rebuild {
		words = append(words, "rebuild")
	}
	return strings.Join(words, " ")
}

func (p project) files(scenarios ...string) (files []string) {
	for _, name := range scenarios {
		files = append(files, filepath.Join(p.dir, "scenarios", name+".yaml"))
	}
	return files
}

func (p project) wait() []string {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	defer cancel()
	changed, err := p.Wait(ctx)
	if err != nil {
		p.t.Fatalf("no change was seen: %v", err)
	}
	return changed
}

// save runs a script once the watcher is waiting, so that only an event can tell it. If it
// is not waiting yet, it finds the change by itself.
func (p project) save(script string) []string {
	p.t.Helper()
	done := make(chan struct{})
	time.AfterFunc(300*time.Millisecond, func() {
		defer close(done)
		p.shell(script)
	})
	defer func() { <-done }()
	return p.wait()
}

func TestASavedFileMakesStaleTheScenariosThatNeedIt(t *testing.T) {
	const object = "echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}' > "
	type save struct{ script, want string }
	for name, saves := range map[string][]save{
		"a scenario, however it is saved": {
			{"echo >> scenarios/plain.yaml", "plain"},
			{"touch scenarios/plain.yaml", "plain"},
			{"cd scenarios; (cat plain.yaml; echo) > .new; mv .new plain.yaml", "plain"},
			{"cd scenarios; (cat plain.yaml; echo) > plain.yaml~; mv plain.yaml~ plain.yaml", "plain"},
			{"cd scenarios; (cat plain.yaml; echo) > .new; ln -f .new plain.yaml", "plain"},
		},
		"a new scenario in a new directory": {
			{"mkdir -p .new/b; sed s,[.][.],../../.., scenarios/plain.yaml > .new/b/new.yaml; mv .new scenarios/a", "new"},
			{"echo >> scenarios/a/b/new.yaml", "new"},
		},
		"the Setups that it extends": {
			{"echo >> scenarios/setup.yaml", "extending"},
			{"echo ']' >> setups/base.yaml", "mistakes"},
			{"echo '{apiVersion: seatrial.dev/v1, kind: Setup}' > setups/base.yaml", "extending"},
		},
		"manifests": {
			{object + "manifests/b.yaml", "plain"},
			{"echo >> elsewhere/real.yaml", "plain"},
			{"rm manifests/b.yaml", "plain"},
			{"mv manifests old", "mistakes"},
			{"mkdir new; " + object + "new/b.yaml; mv new manifests", "plain"},
			{"echo >> manifests/b.yaml", "plain"},
		},
		"what a kustomization reads, or lacks": {
			{"echo b=2 >> config/base/settings.env", "kustomized"},
			{"echo 'resources: [more/b.yaml]' >> config/base/kustomization.yaml", "mistakes"},
			{"mkdir new; " + object + "new/b.yaml; mv new config/base/more", "kustomized"},
		},
		"Go sources": {
			{"echo >> operator/lib/lib.go", "built rebuild"},
			{"echo more >> operator/lib/text.txt", "built rebuild"},
			{"echo >> replaced/replaced.go", "built rebuild"},
			{`echo 'package main; import _ "example.com/operator/later"' > operator/more.go`, "built rebuild"},
			{"mkdir new; echo 'package later' > new/later.go; mv new operator/later", "built rebuild"},
		},
		"scripts": {
			{"echo >> python/handlers/widgets.py", "scripted"},
			{"echo >> scenarios/check.sh", "scripted"},
			{"echo >> applied.yaml", "scripted"},
		},
		"what is also watched": {{"echo >> src/deep/main.rs", everyScenario}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			for _, save := range saves {
				p.save(save.script)
				if got := p.rerun(); got != save.want {
					t.Fatalf("after %s: got %q, want %q", save.script, got, save.want)
				}
			}
		})
	}
}

func TestOnlyAChangeToAnInputEndsTheWait(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	// The runs write their reports and outputs, and generate again what was there.
	p.UntilOutdated(t.Context(), p.files("plain", "scripted"), func(ctx context.Context) {
		p.shell(`mkdir scenarios/out; echo {} > scenarios/out/report.json; date > scenarios/output.txt; touch manifests/a.yaml; sleep 0.5`)
		if ctx.Err() != nil {
			t.Error("the runs were cut short by their own outputs")
		}
	})
	changed := p.save(`touch scenarios/.plain.yaml.swp scenarios/plain.yaml~ src/.main.rs.swp src/deep/main.rs~ manifests/README.md config/base/unused.yaml
		echo 'package lib' > operator/lib/lib_test.go; echo >> operator/unused/unused.go; echo >> operator/notes.yaml; echo >> python/venv/module.py
		sleep 0.5; echo >> setups/base.yaml`)
	if want := []string{filepath.Join(p.dir, "setups/base.yaml")}; !slices.Equal(changed, want) {
		t.Errorf("got %q, want %q", changed, want)
	}
}

func TestWhatIsSavedDuringALoadOrARunIsNotMissed(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.UntilOutdated(t.Context(), p.files("plain"), func(ctx context.Context) {
		if p.shell("echo >> setups/base.yaml; sleep 0.5"); ctx.Err() != nil {
			t.Error("a run was cut short by what it does not need")
		}
		p.shell("echo >> manifests/a.yaml")
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
			t.Error("a run went on with what was outdated")
		}
	})
	if p.wait(); p.rerun() != "extending plain" {
		t.Error("a save during a run was missed")
	}

	p.Load(t.Context(), func(onInput func(string, scenario.Input)) {
		onInput("file", scenario.Input{Path: filepath.Join(p.dir, "late.yaml")})
		p.shell("sleep 0.02; echo > late.yaml")
	})
	if changed := p.wait(); len(changed) != 1 || filepath.Base(changed[0]) != "late.yaml" {
		t.Errorf("got %q, want the file that was saved after the load had read it", changed)
	}
}

func TestRunsThatWriteTheirOwnInputsComeToRest(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	round := func() string {
		p.UntilOutdated(t.Context(), p.files("plain"), func(context.Context) {
			p.shell(`echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: n$$}}" > manifests/$$.yaml`)
		})
		return p.rerun()
	}
	if got, want := []string{round(), round(), round(), round()}, []string{"plain", "plain", "plain", ""}; !slices.Equal(got, want) {
		t.Errorf("after each round, %q are stale; want %q", got, want)
	}
	if p.save("echo >> manifests/a.yaml"); p.rerun() != "plain" {
		t.Error("a save between rounds no longer counts")
	}
}
