package scenario_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatrial/seatrial/internal/scenario"
)

func crdNamed(name string) string {
	return "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: " + name + "}}\n"
}

// inRepository has the tag v1, since when two files have changed and the tests have come.
func inRepository(t *testing.T, versions string) {
	t.Helper()
	inProject(t, "-- .gitattributes --\nconfig export-ignore\n-- config/crd.yaml --\n"+crdNamed("old")+"-- bin/run --\nold\n")
	// Every run makes the same commit, so the cache does not grow.
	t.Setenv("GIT_AUTHOR_DATE", "2026-01-01T00:00:00Z")
	t.Setenv("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z")
	const commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -qm first && git update-ref refs/tags/v1 HEAD && mkdir test"
	if output, err := exec.CommandContext(t.Context(), "sh", "-c", commit).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for path, content := range map[string]string{
		"config/crd.yaml": crdNamed("new"), "bin/run": "new\n", "test/own.yaml": crdNamed("own"),
		"test/a.yaml": header + "crds: [../config/crd.yaml, own.yaml]\ncontrollers: {op: {command: [../bin/run], env: {A: a, B: b}, mayExit: true}}\n" +
			"versions: " + versions + "\nstartAt: old\nsteps: [{upgrade: current}]\n",
	} {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAVersionFromGitHasTheFilesOfItsRevisionEvenInAFinding(t *testing.T) {
	inRepository(t, "{old: {git: v1, keep: own.yaml, controllers: {op: {env: {B: null}, mayExit: null}}}}")
	s := load(t, scenario.Options{}, "test/a.yaml")[0]
	for _, s := range []*scenario.Scenario{s, reload(t, s)} {
		for version, want := range map[string]string{s.FirstVersion(): "old own old map[A:a] false test", scenario.Current: "new own new map[A:a B:b] true test"} {
			var got []string
			for _, path := range s.At(version).CRDs {
				objects, err := path.Objects()
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, objects[0].GetName())
			}
			spec := resolve(t, s, s.At(version).Controllers[0].Spec)[0]
			program, err := os.ReadFile(spec.Command[0])
			dir, missing := os.Stat(spec.Dir)
			if err != nil || missing != nil {
				t.Fatal(err, missing)
			}
			got = append(got, strings.TrimSpace(string(program)), fmt.Sprint(spec.Env, spec.MayExit), dir.Name())
			same(t, want, strings.Join(got, " "))
			same(t, filepath.Dir(spec.Dir), filepath.Dir(filepath.Dir(spec.Command[0])))
		}
	}
	status, err := exec.CommandContext(t.Context(), "git", "status", "--porcelain").Output()
	if diff := cmp.Diff(" M bin/run\n M config/crd.yaml\n?? test/\n", string(status)); err != nil || diff != "" {
		t.Errorf("the repository has been touched: %v\n%s", err, diff)
	}
}

func TestEachOfTheManualsVersionsDiffersAsItSays(t *testing.T) {
	manual, err := os.ReadFile("../../docs/upgrades.md")
	if err != nil {
		t.Fatal(err)
	}
	_, versions, _ := strings.Cut(string(manual), "```yaml\nversions:")
	versions, _, _ = strings.Cut(versions, "```")
	inRepository(t, "{}")
	project := txtar.Parse([]byte("-- old/crds.yaml --\n" + crdNamed("published") + "-- old/chart/Chart.yaml --\n{apiVersion: v2, name: op, version: 1.4.0}\n" +
		"-- old/chart/templates/a.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: 'of-{{ .Values.replicas }}'}}\n" +
		"-- a.yaml --\n" + header + "crds: config/crd.yaml\ncontrollers: {operator: {command: [bin/run]}}\nsteps: [{upgrade: tagged}]\nversions:" + strings.ReplaceAll(versions, "v1.4.0", "v1")))
	if err := txtar.Write(project, "."); err != nil {
		t.Fatal(err)
	}
	s := load(t, scenario.Options{}, "a.yaml")[0]
	program := func(version string) scenario.Controller { return s.At(version).Controllers[0].Spec.Preview() }
	same(t, []any{"ghcr.io/acme/operator:1.4.0", "old/crds.yaml", []string{absolute(t, "old/manager")}, "configmap/of-1", true},
		[]any{
			program("published").Image, s.At("published").CRDs[0].Path, program("downloaded").Command, s.At("charted").Installed()[0].Ref(),
			strings.Contains(program("tagged").Command[0], "revisions"),
		})
}

func TestWhatARevisionLacksIsAMistake(t *testing.T) {
	for versions, want := range map[string]string{
		"{old: {git: v1}}":     "test/a.yaml:3:28: crds: test/own.yaml is not in the revision v1; give the version the path as it was then, or name today's in `keep`",
		"{old: {git: v2}}":     `has no revision "v2"; a shallow clone`,
		"{old: {git: --help}}": `has no revision "--help"`,
	} {
		t.Run(versions, func(t *testing.T) {
			inRepository(t, versions)
			if _, err := scenario.Load([]string{"test/a.yaml"}, scenario.Options{}); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}
