// Package hostsfile stands in for the cluster's DNS, towards programs whose network has none.
package hostsfile

import (
	"bytes"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/host/sandbox"
)

// File is an existing file that is mounted at /etc/hosts. It is not safe for concurrent use.
type File struct {
	Path string
	// Aliases come before the cluster's names, and so win over them.
	Aliases []corev1.HostAlias

	written []byte
}

// Update makes the file list the cluster's names, unless it does already.
func (f *File) Update(addresses map[string][]netip.Addr) error {
	content := []byte("127.0.0.1 localhost\n")
	for _, alias := range f.Aliases {
		content = fmt.Appendf(content, "%s %s\n", alias.IP, strings.Join(alias.Hostnames, " "))
	}
	for _, name := range slices.Sorted(maps.Keys(addresses)) {
		for _, address := range addresses[name] {
			content = fmt.Appendf(content, "%s %s\n", address, name)
		}
	}
	if bytes.Equal(content, f.written) {
		return nil
	}
	if err := sandbox.Overwrite(f.Path, content); err != nil {
		return err
	}
	f.written = content
	return nil
}
