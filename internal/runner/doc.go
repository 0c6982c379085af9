// Package runner runs one scenario: it borrows a control plane from a Pool, sets
// up the run's namespace, node tenancy and controllers, hands each step to its
// verb's handler, and concludes a verdict.
//
// Handlers report as package check does: a *check.Violation fails the run, a
// *source.Error makes the scenario invalid, and any other error means that
// nothing could be concluded.
package runner
