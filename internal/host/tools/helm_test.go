package tools_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/host/tools"
)

func TestHelmIsTakenFromPATHUnlessItIsTooOld(t *testing.T) {
	h := newHost(t)
	path := filepath.Join(h.bin, "helm")
	h.Expect(os.WriteFile(path, []byte(script(tools.Helm, "3.17.2")), 0o755)).To(Succeed())
	h.Expect(h.find(tools.Helm, tools.Options{Kubernetes: "1.31"})).To(Equal(path))

	h.Expect(os.WriteFile(path, []byte(script(tools.Helm, "3.9.4")), 0o755)).To(Succeed())
	_, err := h.find(tools.Helm, tools.Options{})
	h.Expect(err).To(MatchError(And(ContainSubstring("older than 3.13"), ContainSubstring("go is not on PATH"), ContainSubstring("put Helm 3.13 or later on PATH"))))
}

func TestHelmIsBuiltByGoWhereThereIsNoConda(t *testing.T) {
	h := newHost(t)
	compiler := "#!/bin/sh\ncase \"$*\" in install*helm.sh/helm/v4/cmd/helm@v4.2.*) ;; *) exit 1;; esac\nmkdir -p \"$GOBIN\"\ncp " + h.dir("4.2.4", tools.Helm) + "/helm \"$GOBIN\"\n"
	h.Expect(os.WriteFile(filepath.Join(h.bin, "go"), []byte(compiler), 0o755)).To(Succeed())
	h.Expect(h.find(tools.Helm, tools.Options{})).To(And(HavePrefix(filepath.Join(h.cache, "helm-4.2")), BeARegularFile()))
}
