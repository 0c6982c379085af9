// Package suite reads Chainsaw and KUTTL tests as they are written.
//
// Find turns each test into the steps of a scenario, which keep the lines of the
// test's own files. Such a step has the verb `chainsaw` or `kuttl` and holds one
// operation, with all that it inherits from its test and its configuration written
// into it, so a finding needs neither. ReadChainsaw and ReadKUTTL read those operations.
package suite
