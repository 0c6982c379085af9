package runner

import (
	"errors"
	"fmt"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/runtime/disk"
)

// openDisks leaves it to a fault to report that the run cannot have disks, since a stub needs none.
func (r *Run) openDisks() error {
	lack := r.lackOfDisks()
	if lack != nil && r.scenario.Volumes.Sized {
		return &check.Inconclusive{Position: r.scenario.Volumes.Position, Message: "this run's volumes cannot have their sizes", Details: []string{lack.Error()}}
	}
	r.disks = disk.NewSet(disk.Options{Fabric: r.fabric, Dir: r.dir, Notes: r.logs.Writer(node.LogSource), Lack: lack})
	r.atClose(infallible(r.disks.Close))
	return nil
}

func (r *Run) lackOfDisks() error {
	if !r.scenario.NeedsDisks() {
		return errors.New("it began without a disk fault among its steps; set `volumes: {sized: true}`")
	}
	if r.network == Namespaces {
		return disk.Available()
	}
	obstacle := obstacleToNamespaces(r.scenario, r.mysql.choice)
	if obstacle == "" {
		obstacle = "loopback was asked for"
	}
	return fmt.Errorf("it needs `network: namespaces`, and %s", obstacle)
}
