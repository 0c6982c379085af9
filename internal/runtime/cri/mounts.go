package cri

import (
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/host/sandbox"
)

// Mount puts a host file or directory at a path in the container.
type Mount struct {
	HostPath, Path string
	ReadOnly       bool
}

// Holds reports whether a container path is the mount's own, or lies below it.
func (m Mount) Holds(path string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(m.Path, "/")+"/")
}

// Mounts lead from a container's paths to the host's. Paths are compared as they are written.
type Mounts []Mount

// Normalised returns a copy in which each container path has its one spelling.
func (ms Mounts) Normalised(spell func(path string) string) Mounts {
	ms = slices.Clone(ms)
	for i := range ms {
		ms[i].Path = spell(ms[i].Path)
	}
	return ms
}

// Find returns the innermost mount that holds a container path. Of two at one path, the first counts.
func (ms Mounts) Find(path string) (innermost Mount, found bool) {
	for _, m := range ms {
		if m.Holds(path) && (!found || len(m.Path) > len(innermost.Path)) {
			innermost, found = m, true
		}
	}
	return innermost, found
}

// ForSandbox gives the mounts to a program that runs on the host, where none is read-only.
func (ms Mounts) ForSandbox() []sandbox.Mount {
	var mounts []sandbox.Mount
	for _, m := range ms {
		mounts = append(mounts, sandbox.Mount{Source: m.HostPath, Target: m.Path})
	}
	return mounts
}
