package scenario_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/known"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func TestAClusterHasTheAddOnsThatItsScenarioAssumes(t *testing.T) {
	const (
		all    = "certificates certificaterequests clusterissuers issuers"
		issuer = "{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: a}}"
		own    = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: certificates.GROUP}, spec: {names: {kind: Certificate}}}"
		role   = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a}, rules: [{apiGroups: ['GROUP']}]}"
	)
	in := func(object, group string) string { return strings.Replace(object, "GROUP", group, 1) }
	for name, test := range map[string]struct {
		text, crd, kinds string
		certManager      bool
	}{
		"nothing mentions it":        {text: "steps: [{expect: pod}]"},
		"a step applies its object":  {text: "steps: [{apply: " + issuer + "}]", kinds: all, certManager: true},
		"a step waits for its kind":  {text: "steps: [{expect: certificate/a}]", kinds: all, certManager: true},
		"the kind is another's":      {text: "{before: " + in(own, "example.com") + ", steps: [{expect: certificate/a}]}"},
		"a role names its group":     {text: "before: " + in(role, known.CertManager), kinds: all, certManager: true},
		"a role has a wildcard":      {text: "before: " + in(role, "*")},
		"it is asked for":            {text: "knownCRDs: [cert-manager.io]", kinds: all, certManager: true},
		"it is declined":             {text: "{knownCRDs: [cert-manager.io, '!cert-manager.io'], before: " + issuer + "}"},
		"a step brings its CRD":      {text: "steps: [{apply: " + in(own, known.CertManager) + "}, {apply: " + issuer + "}]"},
		"a Go test brings its CRD":   {text: "before: " + issuer, crd: "issuers.cert-manager.io"},
		"with its CRD, it is wanted": {text: "knownCRDs: [cert-manager.io]", crd: "issuers.cert-manager.io", kinds: strings.TrimSuffix(all, " issuers"), certManager: true},
		"another group":              {text: "knownCRDs: [route.openshift.io, route.openshift.io]", kinds: "routes"},
		"its CRD is the scenario's":  {text: "knownCRDs: [route.openshift.io]", crd: "routes.route.openshift.io"},
	} {
		t.Run(name, func(t *testing.T) {
			text, at := []byte(test.text), source.Position{File: "s.yaml"}
			for _, form := range []string{"as written", "encoded"} {
				scenarios, err := scenario.Parse(text, at, scenario.Options{})
				if err != nil {
					t.Fatal(err)
				}
				addOns := scenarios[0].AddOns([]string{test.crd})
				var kinds []string
				for _, kind := range addOns.Kinds {
					kinds = append(kinds, kind.Plural)
				}
				if !slices.Equal(kinds, strings.Fields(test.kinds)) || addOns.CertManager != test.certManager {
					t.Errorf("%s: got %v and cert-manager %t, want [%s] and %t", form, kinds, addOns.CertManager, test.kinds, test.certManager)
				}
				if text, err = scenarios[0].Encode("."); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}
