package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

const header = "apiVersion: seatrial.dev/v1\nkind: Scenario\n"

func TestBadInputIsRefusedBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	dir := cli.Files(t, `
-- typo.yaml --
`+header+`steps:
  - expect: pod/a
    witin: 1s
-- lost.yaml --
`+header+`steps:
  - apply: nowhere.yaml
-- good.yaml --
`+header+`tags: [quick]
steps:
  - sleep: 1ms
-- manifests/pod.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: a}}
`)
	for _, c := range []struct {
		args   string
		status int
		says   []string
	}{
		{"run typo.yaml", 2, []string{"typo.yaml:5:5", `"witin"`, `"within"`}},
		{"run lost.yaml", 2, []string{"lost.yaml:4", "nowhere.yaml"}},
		{"run nowhere.yaml", 2, []string{"nowhere.yaml"}},
		{"run manifests", 2, []string{"manifests", "no scenario"}},
		{"run", 2, []string{"name a scenario file"}},
		{"rnu good.yaml", 2, []string{"unknown command", "run"}},
		{"run good.yaml --jbos 2", 2, []string{"--jbos", "--help"}},
		{"run good.yaml --jobs 0", 2, []string{"--jobs must be at least 1"}},
		{"run good.yaml --repeat 0", 2, []string{"--repeat must be from 1"}},
		{"run good.yaml --shard 2/2", 2, []string{"0/2 to 1/2"}},
		{"run good.yaml --shard half", 2, []string{"I/N"}},
		{"run good.yaml --run (", 2, []string{"missing closing )"}},
		{"run good.yaml --run other", 2, []string{"no scenario", "/other/"}},
		{"run good.yaml --tags qiuck", 2, []string{"in use: quick"}},
		{"run good.yaml --set size", 2, []string{"NAME=VALUE"}},
		{"run good.yaml --set size=3", 2, []string{"size"}},
		{"run good.yaml --mysql remote", 2, []string{"auto, local, rootless or container"}},
		{"run good.yaml --kubernetes latest", 2, []string{"latest"}},
		{"run good.yaml --kubernetes 1.27", 2, []string{"1.28 or later"}},
		{"run good.yaml --out good.yaml/out", 3, []string{"good.yaml"}},
		{"report manifests", 2, []string{"manifests"}},
		{"tools install etcd", 2, []string{"etcd"}},
	} {
		t.Run(c.args, func(t *testing.T) {
			command := cli.New(t, strings.Fields(c.args)...)
			command.Dir = dir
			command.Finish(t).Want(t, c.status, c.says...)
		})
	}
}

func TestAnUnknownKindIsAnInvalidScenario(t *testing.T) {
	t.Parallel()
	dir := cli.Files(t, "-- kind.yaml --\n"+header+"steps:\n  - expect: deploymnet/web\n")
	cli.Run(t, "run", filepath.Join(dir, "kind.yaml")).Want(t, 2, "kind.yaml:4", `"deploymnet"`, `"deployment"`)
}

func TestSmallCommandsAnswer(t *testing.T) {
	t.Parallel()
	cli.Run(t, "version").Want(t, 0, "seatrial ", "go1.")
	cli.Run(t, "tools").Want(t, 0, "kube-apiserver", "kube-controller-manager", "kubectl", "mysqld")
	cli.Run(t, "completion", "bash").Want(t, 0, "bash completion")
	cli.Run(t, "run", "--help").Want(t, 0, "Examples:", "--shard I/N")
}
