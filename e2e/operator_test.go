package e2e_test

import (
	"path/filepath"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// The commands are those of docs/apps.md. No image is pulled, so the operator's
// pods are stubs, and a process with the same roles does their work.
const operatorManual = `
-- manual.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
extends: $ROOT/scenarios/operator.yaml
isolation: cluster
steps:
  - dir: $ROOT
    within: 2m
    run: |
      set -e
      kubectl apply --server-side -k controllers/config
      kubectl -n seatrial-system rollout status deployment/seatrial-operator
  - run: |
      set -e
      as=--as=system:serviceaccount:seatrial-system:seatrial-operator
      kubectl auth can-i $as update leases -n seatrial-system
      kubectl auth can-i $as create deployments -n default
      ! kubectl auth can-i $as update leases -n default
  - dir: $ROOT
    within: 2m
    run: |
      set -e
      kubectl apply -f scenarios/apps/setup/chain.yaml
      kubectl create -f scenarios/apps/setup/start.yaml
      kubectl wait appoperation/start --for=jsonpath='{.status.phase}'=Succeeded
      kubectl get apps,appoperations
    stdout: '(?s)STATE +READY +REPLICAS +IMAGE.*web +Ready +2 +2 +slow:1.*start +Start +Succeeded .*3 apps in 3 waves'
`

func TestTheOperatorDeploysAndWorksAsItsManualSays(t *testing.T) {
	t.Parallel()
	cli.Run(t, "run", filepath.Join(cli.Files(t, operatorManual), "manual.yaml")).Want(t, 0)
}
