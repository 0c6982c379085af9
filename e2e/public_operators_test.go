package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/runtime/image"
)

// publicOperator is somebody else's operator, for which examples/NAME has scenarios and the Setup NAME.yaml.
type publicOperator struct {
	name string
	// variable names a checkout of the release.
	variable, release string
	images            []string
}

var (
	cloudNativePG = publicOperator{
		name: "cloudnative-pg", variable: "SEATRIAL_CLOUDNATIVE_PG", release: "github.com/cloudnative-pg/cloudnative-pg at v1.30.0",
		images: []string{"ghcr.io/cloudnative-pg/cloudnative-pg:1.30.0", "ghcr.io/cloudnative-pg/postgresql:18.4-system-trixie"},
	}
	redisOperator = publicOperator{
		name: "redis-operator", variable: "SEATRIAL_REDIS_OPERATOR", release: "github.com/OT-CONTAINER-KIT/redis-operator at v0.26.0",
		images: []string{"quay.io/opstree/redis-operator:v0.26.0", "quay.io/opstree/redis:latest", "quay.io/opstree/redis-sentinel:latest"},
	}
)

// run runs one of the example's scenarios, or skips the test if the manifests or the images are not to be had.
func (o publicOperator) run(t *testing.T, scenario string, flags ...string) cli.Outcome {
	t.Helper()
	source := os.Getenv(o.variable)
	if source == "" {
		t.Skipf("it needs the operator's manifests: set %s to a checkout of %s", o.variable, o.release)
	}
	networktest.NeedNamespaces(t)
	dir := filepath.Join("examples", o.name)
	if setup := os.Getenv("SEATRIAL_IMAGES"); setup != "" {
		dir = o.copyExtending(t, setup)
	} else {
		o.needImages(t)
	}
	return cli.Run(t, append([]string{"run", filepath.Join(dir, scenario+".yaml"), "--set", "source=" + source}, flags...)...)
}

func (o publicOperator) needImages(t *testing.T) {
	t.Helper()
	store := image.NewStore(t.Output())
	defer store.Close()
	for _, name := range o.images {
		if _, err := store.Get(t.Context(), name, image.Source{}); errors.Is(err, image.ErrMissing) {
			t.Skipf("%v; SEATRIAL_IMAGES may name a Setup whose `images` gives another source", err)
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

// copyExtending returns a copy of the example whose Setup extends another.
func (o publicOperator) copyExtending(t *testing.T, setup string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(cli.Root(), "examples", o.name))); err != nil {
		t.Fatal(err)
	}
	own := filepath.Join(dir, o.name+".yaml")
	if err := os.WriteFile(own, fmt.Appendf(nil, "%sextends: %q\n", read(t, own), setup), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

// checkedRun returns a command's only run, whose writes must have been looked for.
func checkedRun(t *testing.T, outcome cli.Outcome) verdict.Run {
	t.Helper()
	run := outcome.Report(t).Runs[0]
	if len(run.Traffic) != 1 || run.Traffic[0].Acknowledged == 0 || run.Traffic[0].Unchecked {
		t.Fatalf("the writes of %s were not checked: %+v", run.Name, run.Traffic)
	}
	t.Logf("%+v", run.Traffic[0])
	return run
}

func wantNoWriteLost(t *testing.T, outcome cli.Outcome) {
	t.Helper()
	checkedRun(t, outcome.Want(t, 0, "1 passed"))
}

// wantWritesLostBy requires the report to name the rows, and the pod that acknowledged them.
func wantWritesLostBy(t *testing.T, outcome cli.Outcome, pod string) {
	t.Helper()
	run := checkedRun(t, outcome.Want(t, 1))
	count := fmt.Sprintf("lost %d of %d acknowledged writes", run.Traffic[0].Lost, run.Traffic[0].Acknowledged)
	rows := regexp.MustCompile(pod + ` acknowledged .*\d+.*, which the final primary, pod/db-\d, lacks`)
	if !strings.Contains(run.Failure.Message, count) || !rows.MatchString(strings.Join(run.Failure.Details, "\n")) {
		t.Errorf("the report does not say which writes %s lost: %+v", pod, run.Failure)
	}
}

func TestCloudNativePGLosesNoWriteWithSynchronousReplication(t *testing.T) {
	for _, scenario := range []string{"primary-killed", "primary-isolated", "replication-cut"} {
		t.Run(scenario, func(t *testing.T) { wantNoWriteLost(t, cloudNativePG.run(t, scenario)) })
	}
}

func TestCloudNativePGLosesWritesWithAsynchronousReplication(t *testing.T) {
	for _, scenario := range []string{"primary-isolated", "replication-cut"} {
		t.Run(scenario, func(t *testing.T) {
			wantWritesLostBy(t, cloudNativePG.run(t, scenario, "--set", "synchronous=false"), "pod/db-1")
		})
	}
}

func TestTheRedisOperatorLosesNoWriteWhenThePrimaryShutsDown(t *testing.T) {
	wantNoWriteLost(t, redisOperator.run(t, "primary-stopped"))
}

func TestTheRedisOperatorLosesWritesThatNoReplicaReceived(t *testing.T) {
	wantWritesLostBy(t, redisOperator.run(t, "replication-cut"), "pod/db-0")
}

func TestTheRedisOperatorsServiceLeadsToAReplacedPrimaryThatReturns(t *testing.T) {
	redisOperator.run(t, "primary-returns").Want(t, 1, "never", "endpoints/db-master")
}

func TestThePublicOperatorsScenariosAreValidWithoutThem(t *testing.T) {
	t.Parallel()
	source := cli.Files(t, `
-- releases/cnpg-1.30.0.yaml --
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: clusters.postgresql.cnpg.io},
 spec: {group: postgresql.cnpg.io, scope: Namespaced, names: {kind: Cluster, plural: clusters}, versions: [{name: v1, served: true, storage: true}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: cnpg}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: cnpg}}
-- config/crd/crd.yaml --
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: redisreplications.redis.redis.opstreelabs.in},
 spec: {group: redis.redis.opstreelabs.in, scope: Namespaced, names: {kind: RedisReplication, plural: redisreplications}, versions: [{name: v1beta2, served: true, storage: true}]}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: redissentinels.redis.redis.opstreelabs.in},
 spec: {group: redis.redis.opstreelabs.in, scope: Namespaced, names: {kind: RedisSentinel, plural: redissentinels}, versions: [{name: v1beta2, served: true, storage: true}]}}
-- config/default/deployment.yaml --
{apiVersion: apps/v1, kind: Deployment, metadata: {name: redis-operator}}
`)
	for _, o := range []publicOperator{cloudNativePG, redisOperator} {
		cli.Run(t, "lint", filepath.Join("examples", o.name), "--set", "source="+source).Want(t, 0, "3 scenarios")
	}
}
