package mysqld

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/host/sandbox"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// resolverFiles are read by the C library, which no option can lead elsewhere.
var resolverFiles = []string{"/etc/hosts", "/etc/nsswitch.conf"}

// makeBox has the server see the container's host name and resolver files, if it
// has any. A host that forbids that still runs servers that go by address.
func (s *server) makeBox() error {
	box := &sandbox.Box{Stage: filepath.Join(s.spec.Scratch, "stage"), Hostname: cmp.Or(lookUp(s.env, "HOSTNAME"), s.spec.Pod)}
	box.Mounts = slices.DeleteFunc(slices.Clone(s.files.mounts), func(m cri.Mount) bool { return !slices.Contains(resolverFiles, m.Path) }).ForSandbox()
	if len(box.Mounts) == 0 {
		return nil
	}
	if err := sandbox.Check(); err != nil {
		s.note("this server cannot resolve the names of Services and pods: %v", err)
		return nil
	}
	const longestHostname = 63
	box.Hostname = box.Hostname[:min(len(box.Hostname), longestHostname)]
	s.box = box
	return os.Mkdir(box.Stage, 0o700)
}
