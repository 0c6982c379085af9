package launcher

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/host/sandbox"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
)

const clusterDomain = clusterdns.Domain

// resolverFiles are for a replica whose network gives it none. refreshHosts fills in the hosts.
func (r *replica) resolverFiles() map[string][]byte {
	if r.hasOwnPorts() {
		return nil
	}
	etc := map[string][]byte{"hosts": nil}
	// Names that the cluster lacks are not looked up elsewhere, unless the pod asks for the host's resolver.
	if r.workload.deployment.Spec.Template.Spec.DNSPolicy != corev1.DNSDefault {
		etc["resolv.conf"] = fmt.Appendf(nil, "search %s.svc.%s svc.%[2]s %[2]s\nnameserver 127.0.0.1\n", r.pod.Namespace, clusterDomain)
		etc["nsswitch.conf"] = []byte("passwd: files\ngroup: files\nhosts: files\n")
	}
	return etc
}

// refreshHosts writes the cluster's names into each replica's /etc/hosts, and
// returns a channel that is closed once that is due again.
func (c *controller) refreshHosts() (<-chan struct{}, error) {
	if c.replicas[0].box == nil || c.replicas[0].hasOwnPorts() {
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
