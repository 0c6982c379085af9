package launcher

import (
	"fmt"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/network/clusterdns"
	"github.com/seatrial/seatrial/internal/runtime/hostsfile"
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

// hostsFile has the pod's own name and its aliases.
func (r *replica) hostsFile() hostsfile.File {
	own := []corev1.HostAlias{{IP: r.pod.Status.PodIP, Hostnames: []string{r.pod.Name}}}
	return hostsfile.File{Path: filepath.Join(r.dir, "etc", "hosts"), Aliases: append(own, r.workload.deployment.Spec.Template.Spec.HostAliases...)}
}

// refreshHosts writes the cluster's names into each replica's /etc/hosts, and
// returns a channel that is closed once that is due again.
func (c *controller) refreshHosts() (<-chan struct{}, error) {
	if c.replicas[0].box == nil || c.replicas[0].hasOwnPorts() {
		return nil, nil
	}
	addresses, changed := c.options.Hosts()
	for _, r := range c.replicas {
		if err := r.hosts.Update(addresses); err != nil {
			return nil, fmt.Errorf("update the /etc/hosts of %s: %w", r.party, err)
		}
	}
	return changed, nil
}
