// Package secrets tests that the values of Secrets are in no output, by whatever route they came.
package secrets
