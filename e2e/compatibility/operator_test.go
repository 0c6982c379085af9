package compatibility

import (
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
)

// It builds the release from the repository's history, which a shallow clone lacks.
func TestAReleasedMySQLClusterIsUpgradedUnderLoad(t *testing.T) {
	cli.Long(t)
	mysqltest.Need(t)
	cli.Run(t, "run", "e2e/testdata/release-operator.yaml").Want(t, report.ExitPassed, "0 lost")
}
