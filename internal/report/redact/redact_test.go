package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report/redact"
)

func change(kind, object string) history.Entry {
	return history.Entry{Change: &history.Change{Key: history.Key{Kind: kind, Namespace: "run-1", Name: "database"}, Object: []byte(object)}}
}

func base64Of(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func secret(value string) history.Entry {
	return change("Secret", `{"data":{"key":"`+base64Of(value)+`"}}`)
}

// knowing returns the Redactor of a Secret that held each value in turn.
func knowing(values ...string) *redact.Redactor {
	var entries []history.Entry
	for _, value := range values {
		entries = append(entries, secret(value))
	}
	return redact.Of(nil, entries)
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestAValueIsFoundInEverySpelling(t *testing.T) {
	const value = `p@ss "w/ord"<&>?`
	inJSON, _ := json.Marshal(value)
	r := knowing(value)
	for _, spelling := range []string{
		value, base64Of(value), base64.RawURLEncoding.EncodeToString([]byte(value)), strings.Trim(string(inJSON), `"`),
		strings.Trim(strconv.Quote(value), `"`), url.QueryEscape(value), url.PathEscape(value), fmt.Sprintf("%d", []byte(value)),
	} {
		same(t, "got [redacted:1].", r.String("got "+spelling+"."))
	}
	for _, user := range []string{"a", "ab", "abc"} {
		if got := r.String("Basic " + base64Of(user+":"+value)); !strings.Contains(got, "[redacted:1]") {
			t.Errorf("the password of %s stays in %q", user, got)
		}
	}
}

func TestTextStaysReadableAndHidesWhatMatters(t *testing.T) {
	const key = "-----BEGIN KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0BAQEFAASC\n-----END KEY-----\n"
	for name, c := range map[string]struct {
		values     []string
		text, want string
	}{
		"old and new values differ":  {[]string{"first-one", "second-one"}, "first-one, second-one, first-one", "[redacted:1], [redacted:2], [redacted:1]"},
		"a short value is a word":    {[]string{"root"}, "root in chroot", "[redacted:1] in chroot"},
		"after a one-letter flag":    {[]string{"sesame"}, "mysql -psesame", "mysql -p[redacted:1]"},
		"a long value inside a word": {[]string{"12345678"}, "x12345678y", "x[redacted:1]y"},
		"values that overlap":        {[]string{"abcdefgh", "efghijkl"}, "abcdefghijkl!", "[redacted:1]!"},
		"cut short":                  {[]string{"open-sesame"}, "open-ses... and open-ses", "[redacted:1]... and open-ses"},
		"quoted for a shell":         {[]string{"it's $5 now"}, `'it'\''s $5 now' "it's \$5 now" it\'s\ \$5\ now`, `'[redacted:1]' "[redacted:1]" [redacted:1]`},
		"a trailing newline":         {[]string{"hunter22\n"}, "is hunter22?", "is [redacted:1]?"},
		"one line of a key":          {[]string{key}, "-----BEGIN KEY----- hkiG9w0BAQEFAASC", "-----BEGIN KEY----- [redacted:1]"},
		"names, booleans and digits": {[]string{"database", "run-1", "true", "1"}, "database in run-1: true, 1", "database in run-1: true, 1"},
		"a value that is in a token": {[]string{"redacted"}, "redacted", "[redacted:1]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := knowing(c.values...)
			same(t, c.want, r.String(c.text))
			same(t, c.want, r.String(c.want))
		})
	}
}

func TestASecretLosesEvenItsShortestValueAndKubectlsCopy(t *testing.T) {
	entry := change("Secret", `{"data":{"empty":"","pin":"`+base64Of("1")+`"},`+
		`"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"{\"stringData\":{\"pin\":\"1\"}}"}}}`)
	before := string(entry.Change.Object)
	same(t, `{"data":{"empty":"","pin":"[redacted:1]"},"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"[redacted]"}}}`,
		string(redact.Of(nil, []history.Entry{entry}).Entry(entry).Change.Object))
	same(t, before, string(entry.Change.Object))
}

func TestAValueThatIsAFieldsNameRenamesNoField(t *testing.T) {
	got := knowing("status").Entry(change("Pod", `{"status":{"message":"status"}}`))
	same(t, `{"status":{"message":"[redacted:1]"}}`, string(got.Change.Object))
}

func TestEveryTextOfAnEntryAndARunIsRedacted(t *testing.T) {
	const v = "correct-horse"
	r := knowing(v)
	var redacted []history.Entry
	for _, entry := range []history.Entry{
		{Change: &history.Change{Labels: map[string]string{"a": v}, Object: []byte(`"` + v + `"`)}},
		{Request: &history.Request{Name: v, GenerateName: v}},
		{Step: &history.Step{Summary: v}},
		{Mark: &history.Mark{Name: v}},
		{Fault: &history.Fault{Summary: v, Parties: []history.Party{history.Party(v)}}},
		{Operation: &history.Operation{Error: v}},
	} {
		redacted = append(redacted, r.Entry(entry))
	}
	run := verdict.Run{
		File: "a.yaml", Description: v, Replay: "seatrial run a.yaml --set password=" + v, Warnings: []verdict.Warning{{Message: v}},
		Failure: &verdict.Failure{Message: v, Details: []string{v}, Faults: []string{v}},
	}
	text, err := json.Marshal([]any{redacted, r.Run(run)})
	if err != nil || strings.Contains(string(text), v) || strings.Count(string(text), "[redacted:1]") != 15 {
		t.Errorf("got %s, %v", text, err)
	}
	same(t, v, run.Failure.Details[0])
}

func TestAnyValueLeavesADocumentValidAndWithoutIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune(`ab1"\/<&:{[é` + "\n\t ")
	text := func(length int) string {
		runes := make([]rune, length)
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(runes)
	}
	for range 2000 {
		value := "x" + text(6+random.IntN(20)) + "y"
		document, _ := json.Marshal([]string{text(random.IntN(5)) + value + text(random.IntN(5)), "untouched"})
		var got []string
		err := json.Unmarshal(knowing(value).Entry(change("ConfigMap", string(document))).Change.Object, &got)
		if err != nil || strings.Contains(got[0], value) || !strings.Contains(got[0], "[redacted:1]") || got[1] != "untouched" {
			t.Fatalf("%q in %s gives %q, %v", value, document, got, err)
		}
	}
}

func TestAValueThatIsAPartOfAKindLeavesMessagesReadable(t *testing.T) {
	r := redact.Of(nil, []history.Entry{secret("rabbitmq"), secret("secret"), change("RabbitmqCluster", "{}")})
	same(t, "rabbitmqcluster/a has [redacted:2]", r.String("rabbitmqcluster/a has secret"))
	same(t, `{"data":{"key":"[redacted:1]"}}`, string(r.Entry(secret("rabbitmq")).Change.Object))
}
