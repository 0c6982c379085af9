// Package batch runs many scenarios as one command: it chooses among those that
// were loaded, repeats and shards them, runs them side by side, and saves and
// prints each verdict.
package batch
