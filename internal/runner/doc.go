// Package runner runs one scenario: it borrows a cluster from a Pool, sets up the
// run's namespace, node tenancy and controllers, hands each step in turn to
// package step, and concludes a verdict.
package runner
