package disk

import (
	"errors"
	"fmt"
	"slices"
)

// CutPower lets nothing more become durable on the pods' volumes, from one instant for
// all. Each pod is then to be killed, and given to RestorePower. A volume that another
// pod has too stays powered, and so loses nothing.
func (s *Set) CutPower(pods ...string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod string) bool { return s.cutOff[pod] || len(s.usedBy(pod)) == 0 })
	if len(pods) == 0 {
		return nil
	}
	if s.options.Lack != nil {
		return s.lack()
	}
	for _, pod := range pods {
		s.cutOff[pod], s.damaged[pod] = true, true
	}
	asked := request{Op: opFreeze}
	for _, dir := range s.usedBy(pods...) {
		m := s.mounts[dir]
		if i := slices.IndexFunc(m.pods, func(pod string) bool { return !s.cutOff[pod] }); i >= 0 {
			fmt.Fprintf(s.options.Notes, "a volume loses nothing in the power cut, since pod/%s has it too and goes on running\n", m.pods[i])
			continue
		}
		m.frozen, asked.Dirs = true, append(asked.Dirs, dir)
	}
	return s.tell(asked)
}

// RestorePower follows the end of a pod's processes, and leaves on its volumes what was durable at CutPower.
func (s *Set) RestorePower(pod string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.cutOff, pod)
	for _, dir := range s.usedBy(pod) {
		if m := s.mounts[dir]; m.frozen {
			m.frozen = false
			err = errors.Join(err, s.tell(request{Op: opUnmount, Dir: dir}), s.configure(opMount, dir))
		}
	}
	return err
}
