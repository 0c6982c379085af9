package values

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/seatrial/seatrial/internal/cluster/node"
)

// choice is a value for a field, wherever that is.
type choice struct {
	to             string
	bad, oneWay    bool
	shows, showsIn string
	// switchesOn marks the `enabled: true` of a part that is off.
	switchesOn bool
	// rank adds to the Value's.
	rank int
}

// choices gives other values for a field. Whole says that its members need none of their own.
func (f *field) choices() (choices []choice, whole bool) {
	if known := f.wellKnown(); known != nil {
		return known, true
	}
	switch s := f.schema; {
	case len(s.Enum) > 0:
		const most = 2
		for _, member := range s.Enum {
			if to := string(member.Raw); to != f.current() && to != `""` && len(choices) < most {
				choices = append(choices, choice{to: to, rank: len(choices)})
			}
		}
	case s.Type == "boolean":
		c := choice{to: strconv.FormatBool(f.current() != "true")}
		if c.switchesOn = f.name == "enabled" && c.to == "true"; c.switchesOn && budget.MatchString(f.parent.name) {
			c.showsIn = "poddisruptionbudget"
		}
		choices = []choice{c}
	case s.Type == "integer":
		choices = f.integers()
	case s.Type == "string" || s.XIntOrString:
		choices = f.texts()
	case s.Type == "object" && len(s.Properties) == 0 && s.AdditionalProperties != nil:
		choices = f.entries()
	case s.Type == "array" && s.Items != nil && s.Items.Schema != nil && s.Items.Schema.Type == "string" && len(s.Items.Schema.Enum) == 0:
		choices = []choice{{to: f.appended(`"other"`), rank: 1}}
	}
	return choices, false
}

var (
	budget   = regexp.MustCompile(`(?i)^(pdb|poddisruptionbudget)$`)
	count    = regexp.MustCompile(`(?i)(replicas|size|instances|members|nodes|count)$`)
	port     = regexp.MustCompile(`(?i)port$`)
	storage  = regexp.MustCompile(`(?i)storage|volume|persist|disk|pvc`)
	amount   = regexp.MustCompile(`(?i)(storage|size|memory|cpu|capacity)$`)
	interval = regexp.MustCompile(`(?i)(timeout|interval|period|duration|ttl|delay)$`)
	// reference finds the names of other objects, which would have to exist.
	reference = regexp.MustCompile(`(?i)(secret|configmap|account|class|claim|issuer|scheduler)(name|ref)?(\.name|\.key)?$`)
)

func (f *field) holdsStorage() bool { return storage.MatchString(f.path()) }

func (f *field) integers() (choices []choice) {
	now, err := strconv.ParseInt(f.current(), 10, 64)
	if err != nil {
		now = 1
		if f.schema.Minimum != nil {
			now = max(now, int64(*f.schema.Minimum))
		}
		if port.MatchString(f.name) {
			now = 30079
		}
	}
	add := func(n int64, c choice) {
		if s := f.schema; (s.Minimum == nil || float64(n) >= *s.Minimum) && (s.Maximum == nil || float64(n) <= *s.Maximum) {
			c.to = strconv.FormatInt(n, 10)
			choices = append(choices, c)
		}
	}
	add(now+1, choice{oneWay: f.holdsStorage() && amount.MatchString(f.name)})
	if count.MatchString(f.name) && !f.holdsStorage() {
		if now > 1 {
			add(now-1, choice{})
		}
		add(0, choice{bad: true})
		add(-1, choice{bad: true, rank: 1})
	}
	return choices
}

func (f *field) texts() (choices []choice) {
	var now string
	_ = json.Unmarshal([]byte(f.current()), &now) // It stays empty for a number.
	add := func(text string, c choice) {
		pattern, err := regexp.Compile(f.schema.Pattern)
		if err == nil && pattern.MatchString(text) && (f.schema.MaxLength == nil || int64(len(text)) <= *f.schema.MaxLength) {
			c.to = encode(text)
			choices = append(choices, c)
		}
	}
	quantity, notQuantity := resource.ParseQuantity(now)
	switch name := strings.ToLower(f.name); {
	case f.schema.Format != "" && f.schema.Format != "duration" || strings.Contains(now, "${{"):
	case amount.MatchString(name) && (notQuantity == nil || now == ""):
		if quantity.Add(quantity); now == "" {
			quantity = resource.MustParse(map[bool]string{true: "200m", false: "2Gi"}[strings.HasSuffix(name, "cpu")])
		}
		add(quantity.String(), choice{oneWay: f.holdsStorage()})
		if !f.schema.XIntOrString {
			add("plenty", choice{bad: true, rank: 1})
		}
	case f.schema.XIntOrString:
		choices = f.integers()
	case strings.HasSuffix(name, "image") && now != "":
		repository, _, _ := strings.Cut(now[strings.LastIndex(now, "/")+1:], ":")
		add(now[:strings.LastIndex(now, "/")+1]+repository+":other", choice{})
	case strings.HasSuffix(name, "pullpolicy"):
		add(map[bool]string{true: "IfNotPresent", false: "Always"}[now == "Always"], choice{})
	case name == "servicetype" || name == "type" && strings.Contains(strings.ToLower(f.parent.name), "service"):
		add(map[bool]string{true: "ClusterIP", false: "NodePort"}[now == "NodePort"], choice{})
	case strings.HasSuffix(name, "schedule"):
		add("7 3 * * *", choice{})
		add("whenever", choice{bad: true, rank: 1})
	case interval.MatchString(name):
		add("90s", choice{rank: 1})
	case strings.HasSuffix(name, "storageclassname") || strings.HasSuffix(name, "storageclass"):
		add(node.OtherClass, choice{oneWay: true})
	case reference.MatchString(f.path()):
		add("missing", choice{bad: true, oneWay: f.holdsStorage(), rank: 1})
	case now != "":
		add(now+"-other", choice{})
	default:
		add("other", choice{rank: 1})
	}
	return choices
}

// entries adds a key to a map of texts, and takes one away.
func (f *field) entries() (choices []choice) {
	if values := f.schema.AdditionalProperties.Schema; values != nil && values.Type == "string" {
		key := "explored"
		if name := strings.ToLower(f.name); strings.HasSuffix(name, "labels") || strings.HasSuffix(name, "annotations") {
			key = "seatrial.dev/explored"
		}
		choices = append(choices, choice{to: fmt.Sprintf(`{%q:"yes"}`, key)})
	}
	if keys := slices.Sorted(maps.Keys(f.members())); len(keys) > 0 && f.schema.AdditionalProperties.Schema != nil {
		if first := f.child(keys[0]); first.schema.XIntOrString {
			for _, c := range first.texts() {
				c.to = fmt.Sprintf("{%q:%s}", keys[0], c.to)
				choices = append(choices, c)
			}
		} else if len(keys) > 1 {
			choices = append(choices, choice{to: fmt.Sprintf("{%q:null}", keys[0])})
		}
	}
	return choices
}

// appended gives the field's list with one more item.
func (f *field) appended(item string) string {
	var items []json.RawMessage
	_ = json.Unmarshal([]byte(f.current()), &items) // What is no list has none.
	return encode(append(items, json.RawMessage(item)))
}
