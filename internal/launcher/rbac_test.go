package launcher_test

import (
	"errors"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
)

const readerRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [list, watch]}]
`

const writerRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: writer, namespace: system}
rules: [{apiGroups: [""], resources: [secrets], verbs: [create]}]
`

func TestAControllerWorksUnderItsRoles(t *testing.T) {
	t.Parallel()
	b := launch(t, "controllers: {op: {func: operator, rbac: [a.yaml, b.yaml]}}\n-- a.yaml --"+readerRole+"-- b.yaml --"+writerRole)
	b.works("a")
}

func TestAMissingRuleFailsTheRunWithItsVerbAndResource(t *testing.T) {
	t.Parallel()
	b := launch(t, "controllers: {op: {func: operator, rbac: [a.yaml]}}\n-- a.yaml --"+readerRole)
	_, err := b.ask("a")
	b.must(err)
	var failure *check.Violation
	if err := b.failure(); !errors.As(err, &failure) || failure.Message != "the roles of controller/op/0 do not allow it to create secrets" {
		t.Errorf("got %v", err)
	}
}

func TestARoleThatIsNotOneIsAnErrorAtItsLine(t *testing.T) {
	t.Parallel()
	for role, want := range map[string]string{
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}":                                       "s.yaml:2:43: `rbac` holds no Role or ClusterRole",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: all}":           "a.yaml:1:1: invalid Role",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [{verbs: []}]}": "verbs must contain at least one value",
	} {
		b := newBench(t, "controllers: {op: {func: operator, rbac: [a.yaml]}}\n-- a.yaml --\n"+role)
		b.wantText(role, explain(b.failure()), want)
	}
}
