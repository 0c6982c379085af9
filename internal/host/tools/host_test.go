package tools_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/host/tools"
)

// host is a machine with no programs, an empty cache and a release site of its own. It
// is of one platform wherever the tests run.
type host struct {
	*WithT
	t *testing.T
	// bin is all of PATH.
	bin, cache string
	// site is the URL of the release site.
	site string
	// tamper, if set, may answer a request in the release site's place.
	tamper    func(http.ResponseWriter, *http.Request) (answered bool)
	downloads atomic.Int32
}

func newHost(t *testing.T) *host {
	h := &host{WithT: NewWithT(t), t: t, bin: t.TempDir()}
	for _, program := range []string{"mkdir", "cp", "sleep"} {
		h.Expect(os.Symlink(must(exec.LookPath(program)), filepath.Join(h.bin, program))).To(Succeed())
	}
	tools.SetPlatform(t, "linux", "amd64")
	site := httptest.NewServer(http.HandlerFunc(h.serveRelease))
	t.Cleanup(site.Close)
	h.site = site.URL
	home := t.TempDir()
	for name, value := range map[string]string{
		"PATH": h.bin, "HOME": home, "XDG_CACHE_HOME": home, "SEATRIAL_TOOLS": "", "KUBEBUILDER_ASSETS": "", "SEATRIAL_KUBERNETES_MIRROR": site.URL,
	} {
		t.Setenv(name, value)
	}
	h.cache = must(tools.CacheDir())
	return h
}

// script stands for a program, of which it does nothing but print the version as the real one does.
func script(program tools.Program, version string) string {
	banner := map[tools.Program]string{
		tools.Kubectl: "Client Version: v%s\nKustomize Version: v5.7.1",
		tools.MySQLD:  "/bin/mysqld  Ver %s for Linux",
		tools.Crun:    "crun version %s\nspec: 1.0.0",
		tools.Helm:    "v%s+g1234567",
	}[program]
	if banner == "" {
		banner = "Kubernetes v%s"
	}
	return "#!/bin/sh\necho '" + fmt.Sprintf(banner, version) + "'\n"
}

// serveRelease has the layout of dl.k8s.io, and the versions 1.31.9 and 1.34.3.
func (h *host) serveRelease(w http.ResponseWriter, r *http.Request) {
	if h.tamper != nil && h.tamper(w, r) {
		return
	}
	if r.URL.Path == "/release/stable-1.31.txt" {
		fmt.Fprint(w, "v1.31.9")
		return
	}
	for _, version := range []string{"1.31.9", "1.34.3"} {
		if path.Dir(r.URL.Path) != "/release/v"+version+"/bin/linux/amd64" {
			continue
		}
		name, checksum := strings.CutSuffix(path.Base(r.URL.Path), ".sha256")
		if content := script(tools.Program(name), version); checksum {
			fmt.Fprintf(w, "%x", sha256.Sum256([]byte(content)))
		} else {
			h.downloads.Add(1)
			fmt.Fprint(w, content)
		}
		return
	}
	http.NotFound(w, r)
}

// dir makes a directory of programs.
func (h *host) dir(version string, programs ...tools.Program) string {
	dir := h.t.TempDir()
	for _, program := range programs {
		h.Expect(os.WriteFile(filepath.Join(dir, string(program)), []byte(script(program, version)), 0o755)).To(Succeed())
	}
	return dir
}

// conda puts a package manager on PATH that installs every program at one version
// and then runs a script. It returns a function that gives the arguments of each call.
func (h *host) conda(name, version, then string) func() []string {
	calls := filepath.Join(h.t.TempDir(), "calls")
	text := fmt.Sprintf("#!/bin/sh\necho \"$*\" >> %s\nwhile [ \"$1\" != --prefix ]; do shift; done\nmkdir -p \"$2/bin\"\ncp %s/* \"$2/bin\"\n%s\n", calls, h.dir(version, tools.Programs()...), then)
	h.Expect(os.WriteFile(filepath.Join(h.bin, name), []byte(text), 0o755)).To(Succeed())
	return func() []string {
		written, _ := os.ReadFile(calls) // There is none before the first call.
		return strings.FieldsFunc(string(written), func(r rune) bool { return r == '\n' })
	}
}

func (h *host) find(program tools.Program, options tools.Options) (string, error) {
	return tools.Find(h.t.Context(), program, options)
}

func (h *host) installs() []string { return must(filepath.Glob(filepath.Join(h.cache, "*-*"))) }

// must takes the results of a call that a test cannot go on without.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
