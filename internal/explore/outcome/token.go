package outcome

import (
	"encoding/json"
	"regexp"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Tokens stand in for the parts of a value that are known to differ from run to run.
const (
	namespaceToken = "‹namespace›"
	timeToken      = "‹time›"
	uidToken       = "‹uid›"
	addressToken   = "‹address›"
	// currentToken is an observedGeneration that equals the object's generation.
	currentToken = "‹current›"
)

var (
	anyToken = regexp.MustCompile(`‹[a-z]+›`)
	uid      = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	address  = regexp.MustCompile(`\b(127\.\d{1,3}|10\.(96|244))(\.\d{1,3}){2}\b`)
	moment   = regexp.MustCompile(strings.Join([]string{
		// RFC 3339, and time.Time's String.
		`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d( [A-Z]{3,5})?( m=[+-][\d.]+)?)?`,
		// As `date`, HTTP and JavaScript write them.
		`\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? (\w{3} +\d\d?|\d\d?[ -]\w{3})([ -]\d{2,4})? \d\d:\d\d:\d\d( [AP]M)?( [A-Z]{3,5})?( ?[+-]\d{4})?( \d{4})?`,
		// As in the names of backups.
		`\b20\d\d[01]\d[0-3]\d[-tT]?[0-2]\d[0-5]\d[0-5]\d\b`,
		// Unix times from 2023 to 2033, in seconds down to nanoseconds.
		`\b1[7-9]\d{8}(\d{3}){0,3}\b`,
	}, "|"))
)

// normalise puts tokens in a run's text.
func normalise(text, namespace string) string {
	if namespace != "" {
		text = strings.ReplaceAll(text, namespace, namespaceToken)
	}
	if len(text) < len("127.0.0.1") || !strings.ContainsAny(text, "0123456789") {
		return text
	}
	text = uid.ReplaceAllLiteralString(text, uidToken)
	text = moment.ReplaceAllLiteralString(text, timeToken)
	return address.ReplaceAllLiteralString(text, addressToken)
}

func hasToken(text string) bool { return anyToken.MatchString(text) }

// template is normalised text as a scenario writes it. Only the namespace can be put back.
func template(text string) (_ string, ok bool) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "${{", "$${{"), namespaceToken, "${{ ns }}")
	return text, !hasToken(text)
}

// literal is a normalised JSON scalar as a scenario writes it.
func literal(value string) (_ any, ok bool) {
	var scalar any
	if utiljson.Unmarshal([]byte(value), &scalar) != nil {
		return nil, false
	}
	if text, isText := scalar.(string); isText {
		return template(text)
	}
	return scalar, true
}

// encode gives the JSON of a value that was decoded from JSON.
func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It cannot fail for such a value.
	return strings.TrimSuffix(text.String(), "\n")
}
