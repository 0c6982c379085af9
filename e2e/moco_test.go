package e2e_test

import (
	"errors"
	"os"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/runtime/image"
)

func TestMOCOSurvivesItsScenarios(t *testing.T) {
	source := os.Getenv("SEATRIAL_MOCO")
	if source == "" {
		t.Skip("it needs MOCO's manifests: set SEATRIAL_MOCO to a checkout of github.com/cybozu-go/moco at v0.36.0")
	}
	networktest.NeedNamespaces(t)
	store := image.NewStore(t.Output())
	defer store.Close()
	for _, name := range []string{"moco:0.36.0", "moco-agent:0.16.0", "moco/mysql:8.4.2"} {
		if _, err := store.Get(t.Context(), "ghcr.io/cybozu-go/"+name, image.Source{}); errors.Is(err, image.ErrMissing) {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
	}
	outcome := cli.Run(t, "run", "examples/moco", "--set", "source="+source).Want(t, 0, "3 passed")
	for _, run := range outcome.Report(t).Runs {
		if len(run.Traffic) != 1 || run.Traffic[0].Acknowledged == 0 || run.Traffic[0].Unchecked {
			t.Errorf("the writes of %s were not checked: %+v", run.Name, run.Traffic)
		}
	}
}

func TestMOCOsScenariosAreValidWithoutMOCO(t *testing.T) {
	t.Parallel()
	source := cli.Files(t, `
-- config/crd/crd.yaml --
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: mysqlclusters.moco.cybozu.com},
 spec: {group: moco.cybozu.com, scope: Namespaced, names: {kind: MySQLCluster, plural: mysqlclusters}, versions: [{name: v1beta2, served: true, storage: true}]}}
-- config/default/deployment.yaml --
{apiVersion: apps/v1, kind: Deployment, metadata: {name: moco}}
`)
	cli.Run(t, "lint", "examples/moco", "--set", "source="+source).Want(t, 0, "3 scenarios")
}
