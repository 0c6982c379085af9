package scenario_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

const containerProject = `
-- base/setup.yaml --
apiVersion: seatrial.dev/v1
kind: Setup
vars: {tag: "1.2", port: 5432}
network: loopback
egress: [Example.com:443, "localhost:${{ vars.port }}"]
images:
  example.com/db:1.2: {host: [sh], entrypoint: [sh]}
  example.com/gone:1: {image: other}
  "*/saved": {archive: db.tar}
  layout: {layout: oci}
controllers:
  built: {go: ., dir: oci}
  deployed: {command: [./manager], deployment: deployment.yaml}
-- base/deployment.yaml --
{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}
-- base/db.tar --
-- base/oci/index.json --
-- tree/bin/db --
-- a.yaml --
` + header + `extends: base/setup.yaml
network: auto
egress: [example.com:443, 192.0.2.1:80]
images:
  example.com/db:1.2: {image: "localhost:5000/db:${{ vars.tag }}"}
  example.com/gone:1: null
  tree:${{ vars.tag }}: {root: tree, entrypoint: [/bin/db, "$${{ kept }}", 8.10]}
  tools: {host: [sh, /bin/sh, tree/bin/db]}
controllers:
  built: {image: "operator:${{ vars.tag }}"}
  deployed: {command: null}
pods: [{image: example.com/*, runtime: container}]
steps:
  - {traffic: svc/db, login: {user: admin, secret: "db-${{ ns }}", key: PASSWORD}}
  - {sql: pod/db-0, query: DO 1, login: {user: admin, secret: db, key: "${{ vars.tag }}"}}
`

// save writes s as a finding in dir, and loads it from there.
func save(t *testing.T, s *scenario.Scenario, dir string) *scenario.Scenario {
	t.Helper()
	text, err := s.Encode(dir)
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "finding.yaml"), string(text))
	return load(t, scenario.Options{}, filepath.Join(dir, "finding.yaml"))[0]
}

func TestContainersAreReadAndMergedWithTheirSetup(t *testing.T) {
	inProject(t, containerProject)
	s := load(t, scenario.Options{}, "a.yaml")[0]
	same(t, []string{"auto", "a.yaml:4:10", "base/setup.yaml:5:10", "a.yaml:7:3"},
		[]string{s.Network, s.NetworkPosition.String(), s.Egress[0].Position.String(), s.Images[0].Position.String()})
	same(t, []scenario.Egress{{Host: "example.com", Port: 443}, {Host: "localhost", Port: 5432}, {Host: "192.0.2.1", Port: 80}}, s.Egress)
	same(t, []scenario.Image{
		{Name: "example.com/db:1.2", Image: "localhost:5000/db:1.2"},
		{Name: "*/saved", Archive: absolute(t, "base/db.tar")},
		{Name: "layout", Layout: absolute(t, "base/oci")},
		{Name: "tree:1.2", Root: absolute(t, "tree"), Entrypoint: []string{"/bin/db", "${{ kept }}", "8.10"}},
		{Name: "tools", Host: []string{"sh", "/bin/sh", absolute(t, "tree/bin/db")}},
	}, s.Images)
	same(t, []scenario.Controller{
		{Image: "operator:1.2", Replicas: 1, Autostart: true, Restart: true},
		{Deployment: &scenario.Path{Path: "base/deployment.yaml"}, Replicas: 1, Autostart: true, Restart: true},
	}, resolve(t, s, s.Controllers[0].Spec, s.Controllers[1].Spec))
	same(t, []scenario.PodRule{{Image: "example.com/*", Runtime: "container"}}, resolve(t, s, s.Pods...))
	same(t, []scenario.Action{
		&scenario.Traffic{Service: "db", Clients: 4, Access: scenario.Access{Login: &scenario.Login{User: "admin", Secret: "db-run-1", Key: "PASSWORD"}}},
		&scenario.SQL{Ref: scenario.Ref{Kind: "pod", Name: "db-0"}, Query: "DO 1", Access: scenario.Access{Login: &scenario.Login{User: "admin", Secret: "db", Key: "1.2"}}},
	}, actions(t, s, s.Steps))
}

func TestASavedScenarioFindsItsImagesEvenIfTheProjectMoves(t *testing.T) {
	inProject(t, containerProject)
	s := load(t, scenario.Options{}, "a.yaml")[0]
	for _, dir := range []string{"tree/bin", "out/findings"} {
		same(t, meaning(t, s), meaning(t, save(t, s, dir)))
	}

	moved := filepath.Join(t.TempDir(), "moved")
	if err := os.Rename(absolute(t, "."), moved); err != nil {
		t.Fatal(err)
	}
	t.Chdir(moved)
	same(t, load(t, scenario.Options{}, "a.yaml")[0].Images, load(t, scenario.Options{}, "out/findings/finding.yaml")[0].Images)
}

func TestASavedHostProgramKeepsTheNameOfItsLink(t *testing.T) {
	inProject(t, "-- busybox --\n-- a.yaml --\n"+header+"images: {a: {host: ./ls}}\nsteps: [{sleep: 1s}]\n")
	if err := os.Symlink("busybox", "ls"); err != nil {
		t.Fatal(err)
	}
	same(t, []string{absolute(t, "ls")}, save(t, load(t, scenario.Options{}, "a.yaml")[0], "out").Images[0].Host)
}

func TestAScenarioSaysWhyItNeedsNamespaces(t *testing.T) {
	inProject(t, containerProject)
	const deployment = "deployment: base/deployment.yaml"
	for _, c := range []struct {
		text, need string
		hasFunc    bool
	}{
		{text: "network: namespaces", need: "b.yaml:1:10 `network: namespaces`"},
		{text: "pods: [{runtime: container}]", need: "b.yaml:1:8 `runtime: container`"},
		{text: "controllers: {a: {image: b}}", need: "b.yaml:1:18 the container of controller a"},
		{text: "controllers: {a: {" + deployment + "}}", need: "b.yaml:1:18 the container of controller a"},
		{text: "controllers: {a: {deployment: '${{ ns }}'}}", need: "b.yaml:1:18 the container of controller a"},
		{text: "egress: localhost:80\nnetwork: auto", need: "b.yaml:1:9 `egress`"},
		{text: "egress: []\nimages: {a: {image: b}}\nnetwork: loopback"},
		{text: "controllers: {a: {command: b, " + deployment + "}}"},
		{text: "controllers: {a: {go: '${{ ns }}', " + deployment + "}}"},
		{text: "controllers: {a: {func: f, " + deployment + "}}\nnetwork: auto", hasFunc: true},
		{text: "vars: {a: {func: f}}\ncontrollers: {image: '${{ vars.a }}'}", hasFunc: true},
	} {
		t.Run(c.text, func(t *testing.T) {
			scenarios, err := scenario.Parse([]byte(c.text), source.Position{File: "b.yaml"}, scenario.Options{})
			if err != nil {
				t.Fatal(err)
			}
			need := ""
			if at, what, needs := scenarios[0].NeedsNamespaces(); needs {
				need = fmt.Sprint(at, " ", what)
			}
			same(t, c.need, need)
			same(t, c.hasFunc, scenarios[0].HasFunc())
		})
	}
}

func TestASetupMayLeaveAControllersProgramToTheFileThatExtendsIt(t *testing.T) {
	inProject(t, containerProject+`-- open.yaml --
apiVersion: seatrial.dev/v1
kind: Setup
images: {a: {root: "${{ vars.root }}"}, b: "${{ vars.b }}"}
controllers:
  open: {deployment: base/deployment.yaml, dir: base}
  linked: {func: f}
`)
	load(t, scenario.Options{Lint: true}, "open.yaml")
}
