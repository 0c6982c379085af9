package clusterdns

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Hostname is what a pod calls itself.
func Hostname(pod *corev1.Pod) string {
	if ptr.Deref(pod.Spec.SetHostnameAsFQDN, false) && pod.Spec.Subdomain != "" {
		return qualifiedName(pod)
	}
	return shortName(pod)
}

func shortName(pod *corev1.Pod) string {
	const longest = 63
	name := cmp.Or(pod.Spec.Hostname, pod.Name)
	return strings.TrimRight(name[:min(len(name), longest)], "-.")
}

func qualifiedName(pod *corev1.Pod) string {
	return fmt.Sprintf("%s.%s.%s.svc.%s", shortName(pod), pod.Spec.Subdomain, pod.Namespace, Domain)
}

// Hosts is a pod's /etc/hosts.
func Hosts(pod *corev1.Pod, address netip.Addr) string {
	names := shortName(pod)
	if pod.Spec.Subdomain != "" {
		names = qualifiedName(pod) + "\t" + names
	}
	hosts := fmt.Sprintf("127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n%s\t%s\n", address, names)
	for _, alias := range pod.Spec.HostAliases {
		hosts += alias.IP + "\t" + strings.Join(alias.Hostnames, "\t") + "\n"
	}
	return hosts
}

// ResolvConf is a pod's /etc/resolv.conf. A node has no resolver but the cluster's.
func ResolvConf(pod *corev1.Pod, nameserver netip.Addr) string {
	var servers, searches, options []string
	if pod.Spec.DNSPolicy != corev1.DNSNone {
		servers, options = []string{nameserver.String()}, []string{"ndots:5"}
		searches = []string{pod.Namespace + ".svc." + Domain, "svc." + Domain, Domain}
	}
	if own := pod.Spec.DNSConfig; own != nil {
		servers, searches = append(servers, own.Nameservers...), append(searches, own.Searches...)
		// Of two values of an option, the later wins.
		for _, option := range own.Options {
			options = append(options, strings.TrimSuffix(option.Name+":"+ptr.Deref(option.Value, ""), ":"))
		}
	}
	var file strings.Builder
	if len(searches) > 0 {
		file.WriteString("search " + strings.Join(searches, " ") + "\n")
	}
	for _, server := range servers {
		file.WriteString("nameserver " + server + "\n")
	}
	if len(options) > 0 {
		file.WriteString("options " + strings.Join(options, " ") + "\n")
	}
	return file.String()
}
