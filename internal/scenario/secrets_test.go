package scenario_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
)

const applySecret = "  - apply: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: %s}}\n"

func TestWhatIsBoundForASecretIsKnownAtLoad(t *testing.T) {
	const files = "\n-- key.txt --\nin-a-file-1\n-- app.env --\nA=in-a-file-2\n-- s.yml --\n{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: in-a-file-3}}\n"
	const vars = "vars: {pw: from-a-var, mode: graceful, db: {name: warehouse, pw: in-a-map}, kind: Secret}\n"
	const others = "from-a-var graceful warehouse in-a-map open-sesame its-name"
	for step, want := range map[string]string{
		fmt.Sprintf(applySecret, `"${{ vars.pw.upperAscii() }}"`):                                                      "from-a-var FROM-A-VAR",
		fmt.Sprintf(applySecret, `"${{ vars.db.pw }}"`):                                                                "in-a-map",
		fmt.Sprintf(applySecret, `"${{ vars.mode == 'graceful' ? 'open-sesame' : 'x' }}"`):                             "open-sesame",
		fmt.Sprintf(applySecret, `"${{ vars.pw + object('cm/its-name').data.salt }}"`):                                 "from-a-var",
		fmt.Sprintf(applySecret, `"mysql://${{ vars.pw }}@${{ ns }}"`):                                                 "from-a-var",
		`  - apply: {apiVersion: v1, kind: "${{ vars.kind }}", metadata: {name: a}, data: {k: open-sesame}}`:           "open-sesame",
		`  - apply: {apiVersion: v1, kind: SecretList, items: [{metadata: {name: a}, stringData: {k: open-sesame}}]}`:  "open-sesame",
		`  - apply: "${{ {'apiVersion': 'v1', 'kind': 'Secret', 'metadata': {'name': ns}, 'stringData': vars.db} }}"`:  "warehouse in-a-map",
		`  - {patch: secret, labels: a=b, merge: "${{ {'stringData': {'k': vars.pw}} }}"}`:                             "from-a-var",
		`  - {patch: cm/a, merge: {data: {k: open-sesame}}}`:                                                           "",
		`  - run: kubectl create configmap secretive --from-literal=k=open-sesame`:                                     "",
		`  - run: kubectl create secret generic ${{ vars.db.name }} --from-literal k=open\-"ses"'ame'`:                 "open-sesame",
		`  - run: kubectl create secret docker-registry its-name --docker-password=${{ vars.pw }}`:                     "from-a-var",
		`  - run: echo graceful; echo -n open-sesame | kubectl create secret generic a --from-file=k=/dev/stdin`:       "open-sesame",
		`  - run: echo open-sesame | grep sesame`:                                                                      "",
		`  - run: kubectl create secret generic a --from-literal=k="$(echo open-sesame)"`:                              "open-sesame",
		`  - run: kubectl create secret generic a --from-literal=k="${PW:-open-sesame}"`:                               "open-sesame",
		`  - run: kubectl create secret generic a --from-literal=k='open-sesame`:                                       "open-sesame",
		`  - run: [bash, -ec, 'kubectl create secret generic a --from-literal=k=$1', x, open-sesame]`:                  "open-sesame",
		`  - run: kubectl patch secret/a --type json -p '[{"op":"add","path":"/data/k","value":"b3Blbi1zZXNhbWU="}]'`:  "open-sesame",
		`  - run: kubectl create secret generic a --from-file=key.txt --from-env-file app.env; kubectl apply -f s.yml`: "in-a-file-1 in-a-file-2 in-a-file-3",
	} {
		t.Run(step, func(t *testing.T) {
			inProject(t, "-- a.yaml --\n"+header+vars+"steps:\n"+step+files)
			secrets := load(t, scenario.Options{}, "a.yaml")[0].Secrets()
			for _, word := range strings.Fields(want + " " + others) {
				if wanted := strings.Contains(" "+want+" ", " "+word+" "); secrets.In(word) != wanted {
					t.Errorf("%s is hidden: %t, want %t; the values are %q", word, !wanted, wanted, secrets.Values())
				}
			}
		})
	}
}

func TestAMistakeIsReportedWithoutASecretsValue(t *testing.T) {
	long := strings.Repeat("open-sesame", 10)
	inProject(t, "-- a.yaml --\n"+header+"vars: {long: x}\nmatrix: {pw: [open-sesame, open-sesame]}\nsteps:\n"+
		fmt.Sprintf(applySecret, `"${{ vars.pw }}"`)+fmt.Sprintf(applySecret, `"${{ vars.long }}"`)+"  - sleep: ${{ vars.long }}\n  - sleep: in-the-open\n")
	_, err := scenario.Load([]string{"a.yaml"}, scenario.Options{Set: map[string]string{"long": long}, Lint: true})
	same(t, `a.yaml:1:1: the scenario on line 1 is also named "a[pw=[redacted:1]]"
a.yaml:4:28: matrix: pw has the value [redacted:1] twice
a.yaml:8:12: sleep: want a duration such as 500ms, 30s or 2m, got "[redacted:2]..."
a.yaml:9:12: sleep: want a duration such as 500ms, 30s or 2m, got "in-the-open"`, fmt.Sprint(err))
}

func TestARunOfAMatrixIsChosenByItsValueOrItsNumber(t *testing.T) {
	inProject(t, "-- a.yaml --\n"+header+"matrix: {mode: [soft, hard], pw: [first-one, second-one]}\nsteps:\n"+fmt.Sprintf(applySecret, `"${{ vars.pw }}"`))
	scenarios := load(t, scenario.Options{}, "a.yaml")
	for pattern, want := range map[string]string{
		`\[mode=hard,pw=#1\]`: "a[mode=hard,pw=#1]",
		`\[mode=#1,pw=#2\]`:   "a[mode=soft,pw=#2]",
		`second-one`:          "a[mode=soft,pw=#2] a[mode=hard,pw=#2]",
		`mode=#2`:             "a[mode=hard,pw=#1] a[mode=hard,pw=#2]",
		`#3`:                  "",
	} {
		var got []string
		for _, s := range scenarios {
			if s.Matches(regexp.MustCompile(pattern)) {
				got = append(got, s.Name)
			}
		}
		same(t, want, strings.Join(got, " "))
	}
}

func TestAPlainWordInOneScenariosSecretStaysInAnother(t *testing.T) {
	inProject(t, "-- a.yaml --\n"+header+"name: admin-login\nsteps:\n"+fmt.Sprintf(applySecret, "admin")+fmt.Sprintf(applySecret, "open-sesame")+
		"-- b.yaml --\n"+header+"vars: {pw: said-later}\nsteps: [{sleep: 1s}]\n")
	scenarios := load(t, scenario.Options{}, ".")
	const text = "admin open-sesame said-later generated-1"
	same(t, "admin-login", scenarios[0].Name)
	same(t, "admin [redacted:2] said-later generated-1", scenarios[1].Secrets().Hide(text))
	scenarios[1].Secrets("said-later", "generated-1")
	same(t, "[redacted:1] [redacted:2] [redacted:3] generated-1", scenarios[0].Secrets().Hide(text))
}

func TestAnEncodedScenarioWithholdsItsSecretsAndMeansTheSame(t *testing.T) {
	inProject(t, "-- a.yaml --\n"+header+"vars: {pin: '0000', db: {name: shop, pw: in-a-map}, whole: {}}\nsteps:\n"+
		fmt.Sprintf(applySecret, `"${{ vars.pin }}", l: "${{ vars.db.pw }}", m: "${{ vars.whole.pw }}", n: 20242024, password: password`)+
		"    name: with-${{ vars.pin }}\n"+
		"  - run: kubectl create secret generic b -n ${{ ns }} --from-literal=k=open-sesame\n"+
		"  - {expect: secret/b, cel: \"string(base64.decode(self.data.k)) == 'open-sesame'\"}\n")
	set := map[string]string{"pin": "987654", "whole": "{pw: given-whole, size: 3}"}
	s := load(t, scenario.Options{Set: set}, "a.yaml")[0]
	save := func(s *scenario.Scenario, dir string) {
		t.Helper()
		if err := os.MkdirAll(dir, 0o777); err != nil {
			t.Fatal(err)
		}
		text, err := s.Encode(dir)
		if err == nil {
			err = os.WriteFile(dir+"/f.yaml", text, 0o644)
		}
		if err != nil || regexp.MustCompile(`987654|in-a-map|given-whole|20242024|open-sesame`).Match(text) {
			t.Fatalf("got %v and\n%s", err, text)
		}
	}
	save(s, "out")
	save(load(t, scenario.Options{Set: set}, "out")[0], "again/deeper")
	save(load(t, scenario.Options{AllowMissing: true}, "out")[0], "moved/much/deeper")
	for _, dir := range []string{"out", "again", "moved"} {
		same(t, meaning(t, s), meaning(t, load(t, scenario.Options{Set: set}, dir)[0]))
	}

	place := regexp.MustCompile(`(?m)^out/f.yaml:\d+:3: `)
	_, err := scenario.Load([]string{"out"}, scenario.Options{})
	same(t, "this file leaves out a Secret's value, which is what was given to --set; supply it with --set pin=...\n"+
		"this file leaves out a Secret's value, which is what was given to --set; supply it with --set whole=...", place.ReplaceAllString(fmt.Sprint(err), ""))
	if err := os.WriteFile("a.yaml", []byte("steps: []"), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err = scenario.Load([]string{"out"}, scenario.Options{Set: set})
	first, _, _ := strings.Cut(place.ReplaceAllString(fmt.Sprint(err), ""), "\n")
	same(t, "this file takes a Secret's value from /0/vars/db/pw in a.yaml, which has none there; supply it with --set secret1=...", first)
}
