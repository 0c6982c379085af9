package apiproxy

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/history"
)

// longestRefusal keeps out of the history the messages that quote a whole object.
const longestRefusal = 1000

// deniedByRBAC tells a missing rule from the other reasons for a 403, such as
// a webhook, a quota or a namespace that is being deleted.
var deniedByRBAC = regexp.MustCompile(`User ".*" cannot \w+ resource "|is attempting to grant RBAC permissions not currently held`)

// noteRefusal reads the API server's reason for not doing as a call asked.
func (p *Proxy) noteRefusal(c *call, response *http.Response) error {
	code := response.StatusCode
	// Conflicts and objects that have gone are part of every controller's day.
	routine := code == http.StatusConflict || code == http.StatusNotFound && (c.Verb != "create" || c.Subresource != "")
	if code != http.StatusForbidden && (routine || !c.stores()) {
		return nil
	}
	body, err := buffer(response)
	if err != nil {
		return err
	}
	switch message := statusMessage(body); {
	case code == http.StatusForbidden && deniedByRBAC.MatchString(message) && p.options.OnForbidden != nil:
		request := c.Request
		request.Code = code
		p.options.OnForbidden(&request, message)
	case c.stores():
		c.Refusal = abridge(message)
	}
	return nil
}

// abridge cuts between words, so that no part of a secret is left where the whole would be redacted.
func abridge(message string) string {
	message, _, _ = strings.Cut(message, "\n")
	if len(message) <= longestRefusal {
		return message
	}
	return message[:max(0, strings.LastIndexByte(message[:longestRefusal], ' '))] + " ..."
}

// StillRefused describes the writes of controllers that the API server refused at
// their last try, latest first. They are the usual reason why nothing happened.
func StillRefused(entries []history.Entry) (refused []string) {
	tried := map[string]bool{}
	for _, entry := range slices.Backward(entries) {
		request := entry.Request
		if request == nil || !request.IsWrite() || request.Fault != "" || !request.Party.IsController() {
			continue
		}
		// Events have names of their own, and nothing waits for them.
		what := Describe(request)
		if tried[what] || isEvents(request.Group, request.Resource) {
			continue
		}
		if tried[what] = true; request.Refusal != "" {
			refused = append(refused, fmt.Sprintf("%s could not %s: %s", request.Party, what, request.Refusal))
		}
	}
	return refused
}
