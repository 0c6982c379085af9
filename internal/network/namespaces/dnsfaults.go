//go:build linux

package namespaces

import (
	"net/netip"
	"slices"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
)

// dnsFault is a fault of the answers that some parties get.
type dnsFault struct {
	clusterdns.Fault
	fabric *fabric
	askers []history.Party
}

func (f *fabric) impairDNS(fault network.Fault) network.Impairment {
	d := &dnsFault{fabric: f, askers: slices.Clone(fault.Parties)}
	if fault.DNS == network.StaleDNS {
		d.Stale = f.zones()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dnsFaults = append(f.dnsFaults, d)
	return d
}

func (d *dnsFault) Heal() error {
	f := d.fabric
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dnsFaults = slices.DeleteFunc(f.dnsFaults, func(other *dnsFault) bool { return other == d })
	return nil
}

func (d *dnsFault) Felt() (bool, error) { return d.Fault.Felt(), nil }

func (d *dnsFault) Spent() <-chan struct{} { return nil }

func (f *fabric) dnsFaultsOf(asker netip.Addr) (faults []*clusterdns.Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, d := range f.dnsFaults {
		if slices.Contains(d.askers, f.partyAt(asker)) {
			faults = append(faults, &d.Fault)
		}
	}
	return faults
}
