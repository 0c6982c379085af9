package scaffold

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/check"
)

// Operators share no schema for their status, but they do share its words.
const (
	failureWords = `fail|error|lost|invalid|degraded|unschedulable|crash|broken|stalled|unhealthy`
	waitingWords = `pending|creating|waiting|init|progress|starting|provisioning|bootstrap|setting|reconciling|installing|unknown|not.?ready|unready|unavailable|incomplete|inactive|configuring|resources?.created`
)

var (
	saysFailure = regexp.MustCompile(`(?i)` + failureWords)
	saysWaiting = regexp.MustCompile(`(?i)` + waitingWords)
	saysSuccess = regexp.MustCompile(`(?i)ready|available|healthy|synced|succe|reconciled|established|complete|deployed|running|active|bound|created|provisioned|published|^ok$|^green$`)
	// summary matches the conditions that speak for the whole object.
	summary = regexp.MustCompile(`^(Ready|Available|Healthy)$`)
	// stateField matches the fields that hold a word such as Running.
	stateField = regexp.MustCompile(`(?i)^[a-z]*(phase|state|status|health)$`)
	plainField = regexp.MustCompile(`^[A-Za-z]+$`)
	// denies matches a name such as NoErrors.
	denies = regexp.MustCompile(`^No[A-Z]`)
)

// health is what an object says of itself. Of several, the greatest counts.
type health int

const (
	silent health = iota
	healthy
	waiting
	failed
)

// statement is one thing that a status says.
type statement struct {
	health health
	// said is for people; now holds while the status says this, and wanted once it says that all is well.
	said        string
	now, wanted expectation
}

func healthOf(statements []statement) (worst health) {
	for _, s := range statements {
		worst = max(worst, s.health)
	}
	return worst
}

// statementsOf reads an object's conditions, phase and flags.
func statementsOf(object map[string]any) []statement {
	found := conditionStatements(object)
	status, _ := object["status"].(map[string]any)
	for _, field := range slices.Sorted(maps.Keys(status)) {
		switch value := status[field].(type) {
		case string:
			if h := healthOfWord(value); h != silent && stateField.MatchString(field) {
				s := statement{health: h, said: fmt.Sprintf("%s is %q", field, value), now: expectation{Match: fmt.Sprintf("{status: {%s: %s}}", field, quoted(value))}}
				if s.wanted = s.now; h != healthy {
					s.wanted = expectation{CEL: isWell(field)}
				}
				found = append(found, s)
			}
		case bool:
			wanted := expectation{Match: fmt.Sprintf("{status: {%s: true}}", field)}
			if value && healthOfWord(field) == healthy && plainField.MatchString(field) {
				found = append(found, statement{health: healthy, now: wanted, wanted: wanted})
			} else if !value && field == "ready" {
				found = append(found, statement{health: waiting, said: "ready is false", now: expectation{Match: "{status: {ready: false}}"}, wanted: wanted})
			}
		}
	}
	return found
}

// omissionsOf finds the state fields that a kind's columns show, and that a status lacks. Its operator has not got far.
func omissionsOf(object map[string]any, columns []apiextensionsv1.CustomResourceColumnDefinition) (found []statement) {
	status, _ := object["status"].(map[string]any)
	for _, column := range columns {
		field, shown := strings.CutPrefix(column.JSONPath, ".status.")
		if shown && status != nil && column.Type == "string" && stateField.MatchString(field) && status[field] == nil {
			found = append(found, statement{
				health: waiting, said: field + " is not set",
				now: expectation{CEL: "!has(self.status." + field + ")"}, wanted: expectation{CEL: "has(self.status." + field + ") && " + isWell(field)},
			})
		}
	}
	return found
}

// isWell is true of an object whose state field has neither a word for failure nor one for waiting.
func isWell(field string) string {
	return fmt.Sprintf("!self.status.%s.matches('(?i)%s|%s')", field, failureWords, waitingWords)
}

func healthOfWord(text string) health {
	switch {
	case saysFailure.MatchString(text):
		return failed
	case saysWaiting.MatchString(text):
		return waiting
	case saysSuccess.MatchString(text):
		return healthy
	}
	return silent
}

func conditionStatements(object map[string]any) (found []statement) {
	conditions, _, _ := unstructured.NestedSlice(object, "status", "conditions")
	text := func(condition any, name string) string {
		fields, _ := condition.(map[string]any)
		value, _ := fields[name].(string)
		return value
	}
	summarised := slices.ContainsFunc(conditions, func(c any) bool { return summary.MatchString(text(c, "type")) })
	for _, c := range conditions {
		kind, status, reason := text(c, "type"), text(c, "status"), text(c, "reason")
		s := statement{
			said: strings.Replace(check.ConditionMismatch(object, kind, "?"), ": want ?, got ", " is ", 1),
			now:  expectation{Match: fmt.Sprintf("{status: {conditions: [{type: %s, status: %q, reason: %s}]}}", quoted(kind), status, quoted(reason))},
		}
		switch meaning := healthOfWord(kind); {
		case meaning == failed && status == "True" && !denies.MatchString(kind):
			s.health, s.wanted = failed, expectation{Verb: "absent", Condition: literal(kind)}
		case status == "True" && strings.HasSuffix(reason, "Failed"):
			// Some say that work is Completed whatever its result.
			s.health, s.wanted = failed, expectation{Verb: "absent", CEL: somethingIsAmiss}
		case meaning != healthy:
			continue
		case status == "True":
			s.health, s.wanted = healthy, expectation{Condition: literal(kind)}
			s.now = s.wanted
		case summarised && !summary.MatchString(kind) && !saysFailure.MatchString(reason):
			// A part that is not in use may be False for ever.
			continue
		default:
			s.health, s.wanted = max(waiting, healthOfWord(reason)), expectation{Condition: literal(kind)}
			// Some operators give the condition's own name as its reason, and their state as its message.
			if first, _, _ := strings.Cut(text(c, "message"), ":"); len(strings.Fields(first)) <= 6 {
				s.health = max(s.health, healthOfWord(first))
			}
		}
		if reason == "" && s.health != healthy {
			s.now = expectation{Condition: literal(kind + "=" + status)}
		}
		found = append(found, s)
	}
	return found
}

func quoted(text string) string { return literal(strconv.Quote(text)) }
