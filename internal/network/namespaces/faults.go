//go:build linux

package namespaces

import (
	"errors"
	"net/netip"
	"slices"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/namespaces/holder"
)

// impairment is a fault both on the packets and on the links that this process relays.
type impairment struct {
	network.Fault
	fabric  *fabric
	id      int
	relayed network.Impairment
}

func (f *fabric) Impair(fault network.Fault) (network.Impairment, error) {
	if fault.DNS != 0 {
		return f.impairDNS(fault), nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.impaired++
	fault.Parties, fault.From = slices.Clone(fault.Parties), slices.Clone(fault.From)
	i := &impairment{Fault: fault, fabric: f, id: f.impaired}
	f.faults = append(f.faults, i)
	if err := f.sendFaults(); err != nil {
		f.faults = f.faults[:len(f.faults)-1]
		// The rules may be in force even so.
		_ = f.sendFaults()
		return nil, err
	}
	i.relayed = f.links.Impair(fault)
	return i, nil
}

func (i *impairment) Heal() error {
	// This waits for the resets that are under way, whose replies the rules must withhold until then.
	err := i.relayed.Heal()
	f := i.fabric
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults = slices.DeleteFunc(f.faults, func(other *impairment) bool { return other == i })
	return errors.Join(err, f.sendFaults())
}

func (i *impairment) Spent() <-chan struct{} { return i.relayed.Spent() }

func (i *impairment) Felt() (bool, error) {
	f := i.fabric
	f.mu.Lock()
	defer f.mu.Unlock()
	if felt, err := i.relayed.Felt(); felt || err != nil || !f.routed {
		return felt, err
	}
	reply, err := f.cluster.holder.Do(holder.AskFelt{Router: f.id, Fault: i.id})
	return reply.Felt, err
}

// partiesChanged has the faults follow their parties to new addresses. It needs mu.
func (f *fabric) partiesChanged() error {
	if len(f.faults) == 0 {
		return nil
	}
	return f.sendFaults()
}

// sendFaults needs mu.
func (f *fabric) sendFaults() error {
	if !f.routed {
		return nil
	}
	call := holder.SetFaults{Router: f.id, Spared: apiAddress.Addr()}
	for _, i := range f.faults {
		others := []netip.Addr{{}}
		if len(i.From) > 0 {
			others = f.addressesOf(i.From)
		}
		fault := holder.Fault{ID: i.id, Delay: i.Delay, OneWay: i.OneWay, Loss: i.Loss, Reset: i.Reset != nil}
		if fault.Reset {
			if err := f.startResetter(); err != nil {
				return err
			}
		}
		for _, own := range f.addressesOf(i.Parties) {
			party := f.addressesOf([]history.Party{f.hosts[own].party})
			for _, same := range party {
				fault.Within = append(fault.Within, holder.Way{From: own, To: same})
			}
			for _, other := range others {
				if slices.Contains(party, other) {
					continue
				}
				if fault.Ways = append(fault.Ways, holder.Way{From: own, To: other}); !i.OneWay {
					fault.Ways = append(fault.Ways, holder.Way{From: other, To: own})
				}
			}
		}
		call.Faults = append(call.Faults, fault)
	}
	return f.do(call)
}
