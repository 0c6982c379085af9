// Package mutants shows that the scenarios catch defects. `make mutants` builds
// the operator with one patch from testdata at a time, and requires the
// scenario that the patch names to fail by the check that it names.
//
// A patch is a unified diff, as `git diff -U1` prints it, below a sentence that
// describes the defect and these lines:
//
//	Scenario: scenarios/apps/rollback.yaml
//	Set: workload=StatefulSet
//	Check: order
//
// Set is optional. Several checks are separated by commas.
package mutants
