package outcome

import (
	"regexp"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/scenario/known"
)

var (
	// assigned is what the cluster fills in, by what it happens to have free or to have seen.
	assigned = regexp.MustCompile(`^(status\b|spec\.(nodeName|clusterIPs?|volumeName|healthCheckNodePort)\b|metadata\.annotations\.[\w.-]+\.kubernetes\.io/(revision|selected-node))|\.nodePort$|=kube-api-access-`)
	// diagnostic is what tells how a controller came to a state, which a fault rightly changes.
	diagnostic = regexp.MustCompile(`(?i)conditions\[[^\]]*\]\.(reason|message|last\w*Time)$|^status\.(.*\.)?\w*(attempts|retries|retrycount|restarts|restartcount|reconciles|reconcilecount|failures|lasterror\w*|errorcount|failurecount|started|startedat|starttime)\b`)
)

// incidental gives the reason why a field may differ between two runs that are both right, or "".
func incidental(group, path string) Reason {
	switch {
	// A revision counts how many of the versions of a Certificate's spec cert-manager happened to see.
	case isBuiltIn(group) && assigned.MatchString(path), group == known.CertManager && path == "status.revision":
		return Assigned
	case strings.HasPrefix(path, "status") && diagnostic.MatchString(path):
		return Diagnostic
	}
	return ""
}

func isBuiltIn(group string) bool {
	return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") && strings.Count(group, ".") == 2 || scheme.Scheme.IsGroupRegistered(group)
}
