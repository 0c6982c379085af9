package tools

import "testing"

// SetPlatform has programs installed as if for another machine, until the test ends.
func SetPlatform(t *testing.T, os, arch string) {
	before := here
	here = platform{os, arch}
	t.Cleanup(func() { here = before })
}
