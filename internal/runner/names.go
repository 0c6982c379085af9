package runner

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/hostsfile"
)

// names stands in for the cluster's DNS towards a run's MySQL servers, which
// replicate from such hosts as db-0.db. It is safe for concurrent use.
type names struct {
	run *Run

	mu sync.Mutex
	// changed is closed once hosts may be out of date. It is nil until a server has asked for names.
	changed <-chan struct{}
	hosts   hostsfile.File
}

func (n *names) path(file string) string { return filepath.Join(n.run.dir, file) }

// mount adds the resolver's files to a container's mounts, unless it has its own.
func (n *names) mount(mounts []cri.Mount) ([]cri.Mount, error) {
	mounts = slices.Clone(mounts)
	for _, file := range []string{"hosts", "nsswitch.conf"} {
		if !slices.ContainsFunc(mounts, func(m cri.Mount) bool { return m.Path == "/etc/"+file }) {
			mounts = append(mounts, cri.Mount{HostPath: n.path(file), Path: "/etc/" + file, ReadOnly: true})
		}
	}
	return mounts, n.refresh()
}

// stale returns a channel that is closed once refresh is due.
func (n *names) stale() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.changed
}

func (n *names) refresh() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.changed == nil {
		// No name that the cluster lacks is asked of the host's DNS.
		if err := errors.Join(n.create("hosts", ""), n.create("nsswitch.conf", "hosts: files\n")); err != nil {
			return err
		}
		n.hosts.Path = n.path("hosts")
	}
	addresses, changed := n.run.tenant.Hosts()
	n.changed = changed
	return n.hosts.Update(addresses)
}

// create overrides the umask, as a container's server may run as another user.
func (n *names) create(file, content string) error {
	if err := os.WriteFile(n.path(file), []byte(content), 0o644); err != nil {
		return err
	}
	return os.Chmod(n.path(file), 0o644)
}
