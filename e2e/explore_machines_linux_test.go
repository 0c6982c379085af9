package e2e_test

import (
	"testing"
	"time"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/sim"
)

func TestExplorationFindsAPodThatCannotComeBackFromAReboot(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	search := sim.Search{Faults: []string{"reboot"}, Patience: 5 * time.Second}
	wantFound(t, "testdata/machines/setup-once.yaml", classicBug{"once", search, "ready pods: want 1, got 0"}, 1)
}

func TestTheMySQLOperatorRecoversFromEachFaultOfAPodThatIsExplored(t *testing.T) {
	cli.Long(t)
	needDisks(t)
	const faults = "drain,lose,reboot,power-cut,disk-full,disk-slow,disk-error,partition,packet-loss,reset"
	cli.Run(t, "explore", "e2e/testdata/machines/mysql.yaml", "--faults", faults, "--budget", "10", "--patience", "1m").Want(t, 0, "0 findings", "10 ran, 10 fired")
}
