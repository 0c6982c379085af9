package tools_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/seatrial/seatrial/internal/host/tools"
)

func TestCondaInstallsOnceAndOnlyTheSuiteThatIsNeeded(t *testing.T) {
	h := newHost(t)
	calls := h.conda("micromamba", "1.34.3", "")
	var progress strings.Builder
	prefix := filepath.Join(h.cache, "kubernetes-1.34.3")
	for _, program := range []tools.Program{tools.APIServer, tools.ControllerManager, tools.Kubectl} {
		h.Expect(h.find(program, tools.Options{Progress: &progress})).To(Equal(filepath.Join(prefix, "bin", string(program))))
	}
	h.Expect(calls()).To(ConsistOf(HaveSuffix("--override-channels --channel conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3")))
	h.Expect(progress.String()).To(MatchRegexp(`^installing Kubernetes 1.34.3 from conda-forge with micromamba into .*\ninstalled Kubernetes 1.34.3 in .*\n$`))
	h.Expect(h.downloads.Load()).To(BeZero())

	calls = h.conda("micromamba", "8.0.33", "")
	h.Expect(h.find(tools.MySQLD, tools.Options{MySQL: "8.0"})).To(BeARegularFile())
	h.Expect(calls()).To(ConsistOf(HaveSuffix("conda-forge mysql-server=8.0")))
}

func TestTheReleaseIsDownloadedWhereCondaFails(t *testing.T) {
	for name, conda := range map[string]struct{ version, then string }{
		"it exits with an error":        {"1.34.3", "exit 1"},
		"it installs another version":   {"1.33.0", ""},
		"what it installs does not run": {"1.34.3", `echo 'exit 127' > "$2/bin/kubectl"`},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			calls := h.conda("mamba", conda.version, conda.then)
			h.Expect(os.ReadFile(must(h.find(tools.Kubectl, tools.Options{})))).To(BeEquivalentTo(script(tools.Kubectl, "1.34.3")))
			h.Expect(calls()).To(HaveLen(1))
		})
	}
}

func TestABrokenDownloadIsExplainedAndLeavesNothing(t *testing.T) {
	for explanation, answer := range map[string]http.HandlerFunc{
		"has the checksum":        func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "#!/bin/sh\n") },
		"503 Service Unavailable": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, "#!")
		},
	} {
		t.Run(explanation, func(t *testing.T) {
			h := newHost(t)
			h.tamper = func(w http.ResponseWriter, r *http.Request) bool {
				last := strings.HasSuffix(r.URL.Path, "/kubectl")
				if last {
					answer(w, r)
				}
				return last
			}
			h.Expect(h.find(tools.APIServer, tools.Options{})).Error().To(MatchError(ContainSubstring(explanation)))
			h.Expect(h.installs()).To(BeEmpty())
		})
	}
}

func TestOneMessageSaysWhatIsMissingAndHowToGetIt(t *testing.T) {
	h := newHost(t)
	h.Expect(h.find(tools.MySQLD, tools.Options{})).Error().To(MatchError("mysqld 8.4.2 was not found and could not be installed\n" +
		"  conda-forge: none of micromamba, mamba and conda is on PATH\n" +
		"set SEATRIAL_TOOLS to a directory that holds it, or put micromamba on PATH and run `seatrial tools install`, or start Docker and use --mysql container"))

	h.conda("conda", "1.34.3", "echo nothing provides it; exit 1")
	h.Expect(h.find(tools.APIServer, tools.Options{Kubernetes: "1.99"})).Error().To(MatchError(And(
		HavePrefix("kube-apiserver 1.99 was not found"), ContainSubstring("\n    nothing provides it"), ContainSubstring("stable-1.99.txt: 404 Not Found"),
	)))
}

func TestAnInstallThatFailsIsToldFromOneThatCannotBeTried(t *testing.T) {
	h := newHost(t)
	h.Expect(h.find(tools.MySQLD, tools.Options{})).Error().To(BeAssignableToTypeOf(&tools.NoInstallerError{}))
	h.conda("conda", "8.4.2", "exit 1")
	h.Expect(h.find(tools.MySQLD, tools.Options{})).Error().To(And(HaveOccurred(), Not(BeAssignableToTypeOf(&tools.NoInstallerError{}))))
}

func TestAnInterruptedInstallLeavesNothingAndTheNextSucceeds(t *testing.T) {
	h := newHost(t)
	calls := h.conda("conda", "1.34.3", "sleep 600")
	ctx, interrupt := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() {
		_, err := tools.Find(ctx, tools.Kubectl, tools.Options{})
		result <- err
	}()
	h.Eventually(h.installs, time.Minute).Should(HaveLen(1))
	interrupt()
	h.Expect(<-result).To(MatchError(context.Canceled))
	h.Expect(calls()).To(HaveLen(1))
	h.Expect(h.installs()).To(BeEmpty())
	h.Expect(h.downloads.Load()).To(BeZero())

	h.conda("conda", "1.34.3", "")
	h.Expect(h.find(tools.Kubectl, tools.Options{})).To(BeARegularFile())
}

func TestAnInstallThatWasCutShortOrDamagedIsMadeAgain(t *testing.T) {
	h := newHost(t)
	kubectl := must(h.find(tools.Kubectl, tools.Options{}))
	for i, damage := range []func() error{
		func() error { return os.Remove(filepath.Join(h.installs()[0], "seatrial-receipt.json")) },
		func() error { return os.Truncate(filepath.Join(h.installs()[0], "seatrial-receipt.json"), 10) },
		func() error { return os.Truncate(kubectl, 5) },
		func() error { return os.Chmod(kubectl, 0o644) },
	} {
		h.Expect(damage()).To(Succeed())
		h.Expect(h.find(tools.Kubectl, tools.Options{})).To(Equal(kubectl))
		h.Expect(h.downloads.Load()).To(BeEquivalentTo(3 * (i + 2)))
	}
}

func TestParallelInstallsDownloadOnce(t *testing.T) {
	h := newHost(t)
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			_, err := h.find(tools.APIServer, tools.Options{Kubernetes: "1.31"})
			return err
		})
	}
	h.Expect(group.Wait()).To(Succeed())
	h.Expect(h.downloads.Load()).To(BeEquivalentTo(3))
}
