package tools_test

import (
	"archive/zip"
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/host/tools"
)

// publish puts a module in a proxy on the file system.
func (h *host) publish(proxy, module, version string, files map[string]string) {
	var archive bytes.Buffer
	zipped := zip.NewWriter(&archive)
	for name, text := range files {
		must(io.WriteString(must(zipped.Create(module+"@"+version+"/"+name)), text))
	}
	h.Expect(zipped.Close()).To(Succeed())
	dir := filepath.Join(proxy, module, "@v")
	h.Expect(os.MkdirAll(dir, 0o755)).To(Succeed())
	for name, text := range map[string]string{
		"list": version + "\n", version + ".info": `{"Version":"` + version + `"}`, version + ".mod": files["go.mod"], version + ".zip": archive.String(),
	} {
		h.Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)).To(Succeed())
	}
}

func TestWithGoAloneAndNoDownloadKubernetesIsBuiltFromItsModule(t *testing.T) {
	compiler := must(exec.LookPath("go"))
	t.Setenv("GOCACHE", strings.TrimSpace(string(must(exec.Command(compiler, "env", "GOCACHE").Output()))))
	h, proxy := newHost(t), t.TempDir()
	h.Expect(os.Symlink(compiler, filepath.Join(h.bin, "go"))).To(Succeed())
	h.tamper = func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusForbidden)
		return true
	}
	modules := t.TempDir()
	for name, value := range map[string]string{"GOPROXY": "file://" + proxy, "GOSUMDB": "off", "GONOPROXY": "none", "GOMODCACHE": modules, "GOFLAGS": "-mod=vendor"} {
		t.Setenv(name, value)
	}
	// The go command would otherwise go on writing to HOME when the test has ended.
	h.Expect(exec.Command(compiler, "telemetry", "off").Run()).To(Succeed())
	t.Cleanup(func() { h.Expect(exec.Command(compiler, "clean", "-modcache").Run()).To(Succeed()) })
	const program = `package main; import "k8s.io/component-base/version"; func main() { println("Kubernetes", version.Get()) }`
	h.publish(proxy, "k8s.io/kubernetes", "v1.31.9", map[string]string{
		"go.mod":                     "module k8s.io/kubernetes\ngo 1.22\nrequire k8s.io/component-base v0.0.0\nreplace k8s.io/component-base => ./staging/src/k8s.io/component-base\n",
		"cmd/kube-apiserver/main.go": program, "cmd/kube-controller-manager/main.go": program, "cmd/kubectl/main.go": program,
	})
	h.publish(proxy, "k8s.io/component-base", "v0.31.9", map[string]string{
		"go.mod":             "module k8s.io/component-base\ngo 1.22\n",
		"version/version.go": `package version; var gitVersion = "v0.0.0-master"; func Get() string { return gitVersion }`,
	})

	server, err := h.find(tools.APIServer, tools.Options{Kubernetes: "1.31"})
	h.Expect(err).NotTo(HaveOccurred())
	h.Expect(exec.Command(server).CombinedOutput()).To(BeEquivalentTo("Kubernetes v1.31.9\n"))
	h.Expect(h.find(tools.APIServer, tools.Options{Kubernetes: "1.99"})).Error().To(MatchError(And(
		ContainSubstring("403 Forbidden"), ContainSubstring("no matching versions"),
	)))
	h.Expect(h.installs()).To(HaveLen(1))
}
