// Package check turns a history into a verdict. It does no I/O and never
// polls: a State is fed the history's changes one revision at a time, and each
// check looks at every one of them.
//
// A check returns a *Violation when the scenario fails, a *source.Error when the
// scenario is wrong, and an *Inconclusive when it could show nothing.
package check
