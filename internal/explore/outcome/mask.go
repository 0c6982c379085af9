package outcome

import (
	"regexp"
	"slices"
	"strings"
)

// Masks are the fields that are left out of comparisons.
type Masks []*regexp.Regexp

// NewMasks reads masks of the form Kind:field.path. A mask covers all that is
// below its path, and * stands for any text. Kind:* leaves the kind out altogether.
func NewMasks(written ...string) Masks {
	masks := make(Masks, len(written))
	for i, mask := range written {
		kind, path, _ := strings.Cut(regexp.QuoteMeta(mask), ":")
		kind, path = strings.ReplaceAll(kind, `\*`, `[^:]*`), strings.ReplaceAll(path, `\*`, `.*`)
		masks[i] = regexp.MustCompile(`^(?i:` + kind + `):` + path + `($|[.\[])`)
	}
	return masks
}

func (m Masks) cover(kind, path string) bool {
	return slices.ContainsFunc(m, func(mask *regexp.Regexp) bool { return mask.MatchString(kind + ":" + path) })
}

var (
	// assigned is what the cluster fills in, by what it happens to have free or to have seen.
	assigned = regexp.MustCompile(`^(status\b|spec\.(nodeName|clusterIPs?|volumeName|healthCheckNodePort)\b|metadata\.annotations\.[\w.-]+\.kubernetes\.io/(revision|selected-node))|\.nodePort$|=kube-api-access-`)
	// diagnostic is what tells how a controller came to a state, which a fault rightly changes.
	diagnostic = regexp.MustCompile(`(?i)conditions\[[^\]]*\]\.(reason|message|last\w*Time)$|^status\.(.*\.)?\w*(attempts|retries|retrycount|restarts|restartcount|reconciles|reconcilecount|failures|lasterror\w*|errorcount|failurecount)\b`)
)

// incidental is true of a field that may differ between two runs that are both right.
func incidental(group, path string) bool {
	return isBuiltIn(group) && assigned.MatchString(path) ||
		strings.HasPrefix(path, "status") && diagnostic.MatchString(path)
}

func isBuiltIn(group string) bool {
	return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") && strings.Count(group, ".") == 2
}
