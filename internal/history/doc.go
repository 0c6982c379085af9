// Package history is the ordered record of one run: every change to every
// object, with the requests, steps, faults, process events and client operations
// beside them. It holds data only; package check judges it.
//
// A party is anything that acts or is acted on, named as in a scenario:
// "pod/db-0", "controller/operator/0", "traffic", "apiserver".
package history
