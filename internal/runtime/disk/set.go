package disk

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
)

// Options describe a run to its disks.
type Options struct {
	Fabric network.Fabric
	// Dir is a scratch directory on the same file system as the volumes.
	Dir string
	// Notes is told what need not end the run.
	Notes io.Writer
	// Lack says why the run has no disks. Its volumes are then plain directories, and a fault on one is an error.
	Lack error
}

// Set is the volumes that a run's pods have in use. It knows a pod by its name, and a
// volume by its directory. It is safe for concurrent use.
type Set struct {
	options Options

	mu sync.Mutex
	// server is nil until the first volume is mounted.
	server *client
	mounts map[string]*mount
	// sizes outlast mounts, and only grow, so that an expansion counts whether or not it comes before Attach.
	sizes  map[string]int64
	faults []*Impairment
	// cutOff holds the pods that are without power, and damaged those that HasFailed is true of.
	cutOff, damaged map[string]bool
	// everUsed holds the pods that have had each volume.
	everUsed map[string][]string
}

type mount struct {
	pods   []string
	frozen bool
}

// NewSet starts nothing until a pod has a volume.
func NewSet(options Options) *Set {
	return &Set{
		options: options, mounts: map[string]*mount{}, sizes: map[string]int64{},
		cutOff: map[string]bool{}, damaged: map[string]bool{}, everUsed: map[string][]string{},
	}
}

// Close follows the end of the pods' processes.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server != nil {
		s.server.close()
	}
	s.server, s.options.Lack = nil, errors.New("the run has ended")
}

// tell sends a request, unless volumes are plain directories. The caller holds mu.
func (s *Set) tell(asked request) (err error) {
	if s.options.Lack != nil {
		return nil
	}
	if s.server == nil {
		if s.server, err = startServer(s.options.Fabric, s.options.Dir, s.options.Notes); err != nil {
			return fmt.Errorf("start the process that serves the disks: %w", err)
		}
	}
	_, err = s.server.ask(asked)
	return err
}

// configure mounts or adjusts a volume, with the faults of all the pods that use it. The caller holds mu.
func (s *Set) configure(op operation, dir string) error {
	m := s.mounts[dir]
	asked := request{Op: op, Dir: dir, Size: s.sizes[dir]}
	for _, i := range s.faults {
		if !i.healed && overlap(i.pods, m.pods) {
			asked.Faults = append(asked.Faults, i.fault)
		}
	}
	if len(asked.Faults) > 0 && s.options.Lack != nil {
		return s.lack()
	}
	return s.tell(asked)
}

func (s *Set) lack() error { return fmt.Errorf("this run's volumes cannot fail: %w", s.options.Lack) }

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// usedBy returns the volumes that any of some pods has. The caller holds mu.
func (s *Set) usedBy(pods ...string) (dirs []string) {
	for dir, m := range s.mounts {
		if overlap(m.pods, pods) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Attach gives a pod a volume, unless it has it. The programs that start from now on see
// it at dir. size is 0 for no limit.
func (s *Set) Attach(pod, dir string, size int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sizes[dir] = max(s.sizes[dir], size)
	m, op := s.mounts[dir], opAdjust
	if m == nil {
		m, op = &mount{}, opMount
		s.mounts[dir] = m
	} else if slices.Contains(m.pods, pod) {
		return nil
	}
	m.pods, s.everUsed[dir] = append(m.pods, pod), append(s.everUsed[dir], pod)
	err := s.configure(op, dir)
	if err != nil && op == opMount {
		delete(s.mounts, dir)
	}
	return err
}

// Detach follows the end of a pod's processes. A volume that no pod has any more is
// unmounted, which syncs it.
func (s *Set) Detach(pod string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.cutOff, pod)
	for _, dir := range s.usedBy(pod) {
		m := s.mounts[dir]
		if m.pods = slices.DeleteFunc(m.pods, func(name string) bool { return name == pod }); len(m.pods) > 0 {
			err = errors.Join(err, s.configure(opAdjust, dir))
			continue
		}
		delete(s.mounts, dir)
		err = errors.Join(err, s.tell(request{Op: opUnmount, Dir: dir}))
	}
	return err
}

// Resize expands a volume, even one that is in use.
func (s *Set) Resize(dir string, size int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sizes[dir] = max(s.sizes[dir], size)
	if s.mounts[dir] == nil {
		return nil
	}
	return s.configure(opAdjust, dir)
}

// Sync makes durable all that is on a pod's volumes.
func (s *Set) Sync(pod string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, dir := range s.usedBy(pod) {
		err = errors.Join(err, s.tell(request{Op: opSync, Dir: dir}))
	}
	return err
}

// Serves reports whether a pod has a volume in use.
func (s *Set) Serves(pod string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.usedBy(pod)) > 0
}

// Check says why a fabric cannot have disks, having mounted one.
func Check(fabric network.Fabric) (err error) {
	if err := Available(); err != nil {
		return err
	}
	scratch, remove, err := proc.Scratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	dir := filepath.Join(scratch, "volume")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	s := NewSet(Options{Fabric: fabric, Dir: scratch, Notes: io.Discard})
	defer s.Close()
	return s.Attach("check", dir, 0)
}
