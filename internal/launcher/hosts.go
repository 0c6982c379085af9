package launcher

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/sandbox"
)

const clusterDomain = "cluster.local"

// refreshHosts writes the cluster's names into each replica's /etc/hosts, and
// returns a channel that is closed once that is due again.
func (c *controller) refreshHosts() (<-chan struct{}, error) {
	if c.replicas[0].box == nil {
		return nil, nil
	}
	addresses, changed := c.options.Hosts()
	var shared []byte
	for _, alias := range c.workload.deployment.Spec.Template.Spec.HostAliases {
		shared = fmt.Appendf(shared, "%s %s\n", alias.IP, strings.Join(alias.Hostnames, " "))
	}
	for _, name := range slices.Sorted(maps.Keys(addresses)) {
		for _, address := range addresses[name] {
			shared = fmt.Appendf(shared, "%s %s\n", address, name)
		}
	}
	for _, r := range c.replicas {
		hosts := fmt.Appendf(nil, "127.0.0.1 localhost\n%s %s\n%s", r.pod.Status.PodIP, r.pod.Name, shared)
		if err := sandbox.Overwrite(filepath.Join(r.dir, "etc", "hosts"), hosts); err != nil {
			return nil, fmt.Errorf("update the /etc/hosts of %s: %w", r.party, err)
		}
	}
	return changed, nil
}
