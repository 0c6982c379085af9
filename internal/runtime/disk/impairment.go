package disk

import (
	"slices"
	"time"
)

// Impairment is a trouble that has been put in force.
type Impairment struct {
	set   *Set
	pods  []string
	fault fault
	// The set's mu guards healed.
	healed bool
}

// Impair troubles the volumes of the pods that have the given names, now or later. delay is for Slow.
func (s *Set) Impair(pods []string, trouble Trouble, delay time.Duration) (*Impairment, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := &Impairment{set: s, pods: pods, fault: fault{ID: len(s.faults), Trouble: trouble, Delay: delay}}
	s.faults = append(s.faults, i)
	err := i.apply()
	i.healed = err != nil
	return i, err
}

func (i *Impairment) apply() error {
	for _, dir := range i.set.usedBy(i.pods...) {
		if err := i.set.configure(opAdjust, dir); err != nil {
			return err
		}
	}
	return nil
}

// Heal ends it, also for the operations that it is holding up.
func (i *Impairment) Heal() error {
	i.set.mu.Lock()
	defer i.set.mu.Unlock()
	i.healed = true
	return i.apply()
}

// Felt reports whether an operation has met it.
func (i *Impairment) Felt() (bool, error) {
	i.set.mu.Lock()
	defer i.set.mu.Unlock()
	report, err := i.set.report()
	return slices.Contains(report.Felt, i.fault.ID), err
}

// report needs mu.
func (s *Set) report() (reply, error) {
	if s.server == nil {
		return reply{}, nil
	}
	return s.server.ask(request{Op: opReport})
}

// HasFailed reports whether a pod of this name has ever met a fault of its disks, or
// their size. What it then does, however much later, may be owed to that.
func (s *Set) HasFailed(pod string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.damaged[pod] {
		report, _ := s.report() // A server that has ended is no fault that a step injected.
		var victims []string
		for _, id := range report.Felt {
			victims = append(victims, s.faults[id].pods...)
		}
		for dir, pods := range s.everUsed {
			if slices.Contains(pods, pod) && (slices.Contains(report.Overflowed, dir) || overlap(pods, victims)) {
				s.damaged[pod] = true
			}
		}
	}
	return s.damaged[pod]
}
