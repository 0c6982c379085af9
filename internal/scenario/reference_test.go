package scenario

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

func keyTable(keys []key) string {
	table := "| Key | Value | Meaning |\n|---|---|---|"
	for _, k := range keys {
		doc := k.doc
		if k.required {
			doc += " Required."
		} else if k.fallback != "" {
			doc += " The default is `" + k.fallback + "`."
		}
		table += fmt.Sprintf("\n| `%s` | %s | %s |", k.name, k.noun, doc)
	}
	return table
}

// commonKeys are the options that mean the same wherever they occur, and are explained once.
func commonKeys() []key {
	target := new(Target).keys("", partyRef, "")
	return slices.Concat([]key{withinKey(nil), sinceKey(nil)}, target[1:], []key{mayBeEmptyKey(nil), mayNotFireKey(nil)}, verbs[0].keys(new(Sleep))[1:])
}

func verbSections(group verbGroup) string {
	var sections []string
	for _, v := range verbs {
		if v.group != group {
			continue
		}
		keys := v.keys(v.zero())
		var own []key
		var common []string
		for _, k := range keys[1:] {
			if slices.ContainsFunc(commonKeys(), func(other key) bool { return other.doc == k.doc }) {
				common = append(common, "`"+k.name+"`")
			} else {
				own = append(own, k)
			}
		}
		sections = append(sections, "### `"+v.name+"`", keys[0].doc,
			fmt.Sprintf("Value: %s. [Common options](#common-options): %s.", keys[0].noun, strings.Join(common, ", ")))
		if len(own) > 0 {
			sections = append(sections, keyTable(own))
		}
	}
	return strings.Join(sections, "\n\n")
}

func referencePage() (string, error) {
	faults := "| Fault | Effect |\n|---|---|"
	for _, f := range apiFaults {
		faults += fmt.Sprintf("\n| `%s` | %s |", f.name, f.doc)
	}
	var rule PodRule
	parts := map[string]string{
		"File": keyTable(new(Scenario).keys()), "Explore": keyTable(exploreKeys(nil)),
		"Controller": keyTable(new(Controller).keys()), "Webhook": keyTable(new(Webhook).keys()),
		"Choice": keyTable(rule.choiceKeys()), "Stub": keyTable(rule.stubKeys()), "Process": keyTable(rule.processKeys()),
		"Exec": keyTable(new(StubExec).keys()), "HTTP": keyTable(new(StubHTTP).keys()),
		"Chart": keyTable(chartKeys(new(manifest.Chart))), "Version": keyTable(versionKeys(new(checkout))), "Image": keyTable(new(Image).keys()), "Login": keyTable(new(Login).keys()), "TLS": keyTable(new(TLS).keys()),
		"Common": keyTable(commonKeys()), "When": keyTable(new(When).triggerKeys()), "APIFaults": faults,
		"Conditions": verbSections(conditionVerb), "Actions": verbSections(plainVerb),
		"Faults": verbSections(faultVerb), "Recoveries": verbSections(recoveryVerb),
		"Appended": "`" + strings.Join(appended, "`, `") + "`",
	}
	for name, limit := range map[string]int{
		"Size": yamlfile.MaxSize >> 20, "Expanded": yamlfile.MaxExpanded >> 20, "FileValues": yamlfile.MaxValues, "Depth": yamlfile.MaxDepth,
		"ExtendsDepth": maxExtendsDepth, "Setups": maxSetups, "Combinations": maxCombinations, "Vars": maxVars, "Values": maxValues,
		"Length": expr.MaxLength, "Nesting": expr.MaxNesting, "Cost": expr.CostLimit, "Elements": expr.MaxElements, "Text": expr.MaxText >> 20, "Errors": maxErrors,
		"Budget": expr.BudgetLimit, "Quantity": expr.MaxQuantityDigits,
	} {
		parts[name] = message.NewPrinter(language.English).Sprint(limit)
	}
	page, err := template.New("reference.md.tmpl").Delims("<%", "%>").Option("missingkey=error").Funcs(template.FuncMap{
		"example": func(path string) (string, error) {
			text, err := os.ReadFile("../../" + path)
			return fmt.Sprintf("<!-- from: %s -->\n```yaml\n%s```", path, text), err
		},
	}).ParseFiles("reference.md.tmpl")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = page.Execute(&out, parts)
	return out.String(), err
}

func TestTheReferencePageIsUpToDate(t *testing.T) {
	const path = "../../docs/scenarios.md"
	want, err := referencePage()
	if err == nil && flag.Lookup("update").Value.String() == "true" {
		err = os.WriteFile(path, []byte(want), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(path)
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Errorf("run `go generate ./internal/scenario`: %v\n%s", err, diff)
	}
}
