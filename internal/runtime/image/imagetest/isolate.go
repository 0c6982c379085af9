package imagetest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/userns"
)

// Isolate gives a test an empty cache directory, no engine and no credentials. That
// hides the installed tools too, which are in the same cache. It skips the test where
// images cannot be unpacked. It sets variables, so the test cannot be parallel.
func Isolate(t testing.TB) {
	t.Helper()
	dir := t.TempDir()
	if err := userns.Empty(dir); err != nil {
		t.Skipf("images are unpacked in a user namespace: %v", err)
	}
	cache := filepath.Join(dir, "cache")
	// The testing package cannot remove the files of other users.
	t.Cleanup(func() { check(t, proc.RemoveAll(cache)) })
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(dir, "no-engine"))
	t.Setenv("DOCKER_CERT_PATH", "")
	t.Setenv("DOCKER_API_VERSION", "")
	// Without this file, Podman's credentials would be looked for.
	check(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte("{}"), 0o600))
	t.Setenv("DOCKER_CONFIG", dir)
}
