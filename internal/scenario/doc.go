// Package scenario turns scenario files into validated values that know their
// line numbers.
//
// Loading goes in stages: discover finds the files, extends merges each with its
// Setups, matrix yields the values of each run, and a reader walks the result
// by the tables of keys in verb_*.go, file.go, controller.go, pods.go and images.go.
// The same tables give the JSON Schema and the reference page.
//
// Whatever may hold a ${{ }} that only a run can answer is Lazy: it is read once
// at load, to find every mistake that does not depend on the run, and again when
// the run resolves it.
package scenario

//go:generate go test -run TestTheReferencePageIsUpToDate -update
