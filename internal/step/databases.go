package step

import (
	"github.com/seatrial/seatrial/internal/cluster/node"
)

// Databases connects to the servers in a run's pods, past every fault in the network.
type Databases struct {
	tenant  *node.Tenant
	parties *Parties
}
