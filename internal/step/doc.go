// Package step does what the steps of a scenario say. Each verb has a file, with a
// function that table.go lists; its syntax and traits are in package scenario.
//
// A step reaches its run only through an Env. It reports as package check does:
// a *check.Violation fails the run, a *source.Error makes the scenario invalid,
// and any other error means that nothing could be concluded.
package step
