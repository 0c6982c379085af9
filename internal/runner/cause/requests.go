package cause

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/scenario/known"
)

func refusedWrites(s *scene) []string { return apiproxy.StillRefused(s.Entries) }

var failedCall = regexp.MustCompile(`failed calling webhook "([^"]+)": (.*)`)

// webhookAdvice goes by the API server's words for a call that failed. The last fits any.
var webhookAdvice = []struct {
	sign   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`service ".*" not found|no endpoints available`), "nothing is behind its Service; list its configuration under `webhooks`, and set `webhook` on the controller that serves it"},
	{regexp.MustCompile(`x509:|tls:`), "its certificate is not trusted; have its server use the one in ${{ certDir }}"},
	{regexp.MustCompile(`could not find the requested resource`), "its server does not have that path; see that `args` and `env` turn the controller's webhooks on"},
	{regexp.MustCompile(`deadline exceeded|[Tt]imeout`), "its server did not answer within the webhook's `timeoutSeconds`"},
	{regexp.MustCompile(``), "no server took the call; see that its controller runs, and that `webhook` gives the port on which it listens"},
}

// uncalledWebhooks explains the refusals that still hold. An old one in a log says nothing of now.
func uncalledWebhooks(s *scene) (notes []string) {
	for _, refusal := range slices.Concat(s.Text, refusedWrites(s), podsNotCreated(s)) {
		found := failedCall.FindStringSubmatch(refusal)
		if found == nil {
			continue
		}
		// The webhook's URL ends in ?timeout=10s.
		reason := strings.ReplaceAll(found[2], "?timeout=", "")
		for _, fitting := range webhookAdvice {
			if fitting.sign.MatchString(reason) {
				notes = append(notes, fmt.Sprintf("the webhook %s could not be called: %s", found[1], fitting.advice))
				break
			}
		}
	}
	return notes
}

// unmatchedKind is how client-go and kubectl say that discovery has no such kind.
var unmatchedKind = regexp.MustCompile(`no matches for kind "(\w+)" in (?:version|group) "([\w.-]+)(?:/(\w+))?"`)

func undefinedKinds(s *scene) (notes []string) {
	asked := map[string]bool{}
	report := func(asker, word, shown string) {
		if asked[word] {
			return
		}
		asked[word] = true
		if _, err := s.Kinds.Resolve(word); errors.As(err, new(*kinds.UnknownError)) {
			remedy := "add its definition to `crds`"
			if groups := known.GroupsOf(word); len(groups) == 1 && strings.Contains(word, ".") {
				remedy = "add `knownCRDs: [" + groups[0] + "]` to the scenario, or its definition to `crds`"
			}
			notes = append(notes, fmt.Sprintf("%s asked for %s, which nothing defines: %s", asker, shown, remedy))
		}
	}
	for _, complaint := range s.complaints {
		for _, found := range unmatchedKind.FindAllStringSubmatch(complaint.text, -1) {
			kind, group, version := found[1], found[2], found[3]
			word := kind + "." + group
			if version != "" {
				word, group = kind+"."+version+"."+group, group+"/"+version
			}
			report(cmp.Or(complaint.party.Reference(), "something"), word, "the kind "+kind+" of "+group)
		}
	}
	for _, entry := range s.Entries {
		// Only where the resource itself is missing is a list not found.
		if r := entry.Request; r != nil && r.Code == http.StatusNotFound && r.Fault == "" && (r.Verb == "list" || r.Verb == "watch" || r.Verb == "create") {
			resource := schema.GroupResource{Group: r.Group, Resource: r.Resource}.String()
			report(r.Party.Reference(), resource, resource)
		}
	}
	return notes
}
