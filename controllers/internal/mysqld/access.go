package mysqld

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// Keys is what a cluster's Secrets give to whoever logs in to its servers.
type Keys struct {
	Passwords Passwords
	// Former holds the Operator's earlier passwords, which a member that was away still has.
	Former []string
	// Authority is that of the cluster's present certificate, in PEM.
	Authority string
}

// ReadKeys takes the data of the Secret with the passwords, and of that with the certificate.
func ReadKeys(passwords, certificate map[string][]byte) (keys Keys, err error) {
	keys.Former, keys.Authority = strings.Fields(string(passwords[formerKey])), string(certificate[AuthorityKey])
	keys.Passwords, err = ReadSecret(passwords)
	return keys, err
}

// An Access is the way to one server.
type Access struct {
	Keys
	Host string
	// Name is what the server's certificate must be for. Without one it is not verified.
	Name string
}

// To returns the way to a member. A pod that is older than the present certificate serves
// either that or its own, and one from before there were any serves what mysqld has made.
func (k Keys) To(pod *corev1.Pod) Access {
	access := Access{Keys: k, Host: pod.Status.PodIP}
	if own := pod.Annotations[AnnotationAuthority]; own != "" {
		access.Name, access.Authority = pod.Labels[v1.LabelCluster], k.Authority+own
	}
	return access
}

// A Source is a server as one that replicates or clones from it is to see it.
type Source struct {
	Host      string
	Encrypted bool
	// AuthorityFile is the path, on the server that asks, of what is to vouch for the source. Without one it is not verified.
	AuthorityFile string
}
