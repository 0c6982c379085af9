package tools_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/host/tools"
)

// crun puts a script on PATH under that name.
func (h *host) crun(text string) string {
	path := filepath.Join(h.bin, "crun")
	h.Expect(os.WriteFile(path, []byte(text), 0o755)).To(Succeed())
	return path
}

func TestCrunAndHelmAloneAreOptional(t *testing.T) {
	g := NewWithT(t)
	g.Expect(tools.Programs()).To(ContainElement(tools.Crun))
	for _, program := range tools.Programs() {
		g.Expect(program.Optional()).To(Equal(program == tools.Crun || program == tools.Helm), string(program))
	}
}

func TestCrunIsInstalledOnceWhateverTheKubernetesVersion(t *testing.T) {
	h := newHost(t)
	calls := h.conda("micromamba", "1.27", "")
	for _, options := range []tools.Options{{Kubernetes: "1.31"}, {}} {
		h.Expect(h.find(tools.Crun, options)).To(Equal(filepath.Join(h.cache, "crun-1.27", "bin", "crun")))
	}
	h.Expect(calls()).To(ConsistOf(HaveSuffix("conda-forge crun=1.27")))
}

func TestACrunOnPathIsTakenIfItIsRecentEnough(t *testing.T) {
	for version, taken := range map[string]bool{"1.8": true, "1.8.1": true, "1.14.1": true, "2.0": true, "1.7.2": false, "0.17": false, "UNKNOWN": false} {
		t.Run(version, func(t *testing.T) {
			h := newHost(t)
			h.conda("micromamba", "1.27", "")
			path := h.crun(script(tools.Crun, version))
			listed, found := tools.Found{Program: tools.Crun}, HavePrefix(h.cache)
			if taken {
				listed, found = tools.Found{Program: tools.Crun, Path: path, Version: version, Origin: "PATH"}, Equal(path)
			}
			h.Expect(tools.List(t.Context(), tools.Options{})).To(ContainElement(listed))
			h.Expect(h.find(tools.Crun, tools.Options{})).To(found)
		})
	}
}

func TestPathComesAfterTheUsualPlacesAndIsOnlyForCrun(t *testing.T) {
	h := newHost(t)
	h.conda("micromamba", "1.27", "")
	installed := must(h.find(tools.Crun, tools.Options{}))
	t.Setenv("PATH", h.dir("1.34.3", tools.Crun, tools.Kubectl))
	h.Expect(h.find(tools.Crun, tools.Options{})).To(Equal(installed))
	h.Expect(h.find(tools.Kubectl, tools.Options{})).To(HavePrefix(h.cache))

	dir := h.dir("1.9", tools.Crun)
	h.Expect(h.find(tools.Crun, tools.Options{Dir: dir})).To(HavePrefix(dir))
}

func TestAMissingCrunNamesThePackageAndWhatWasPassedOver(t *testing.T) {
	const (
		heading = "crun 1.27 was not found and could not be installed\n"
		rest    = "  conda-forge: none of micromamba, mamba and conda is on PATH\n" +
			"set SEATRIAL_TOOLS to a directory that holds it, or put micromamba on PATH and run `seatrial tools install`, " +
			"or install your distribution's crun package, 1.8 or later, as with `apt install crun` or `dnf install crun`"
	)
	h := newHost(t)
	h.Expect(h.find(tools.Crun, tools.Options{})).Error().To(MatchError(heading + rest))

	path := h.crun(script(tools.Crun, "1.7.2"))
	h.Expect(h.find(tools.Crun, tools.Options{})).Error().To(MatchError(heading + "  PATH: " + path + " is version 1.7.2, older than 1.8\n" + rest))

	h.crun("#!/bin/sh\nexit 127\n")
	h.Expect(h.find(tools.Crun, tools.Options{})).Error().To(MatchError(ContainSubstring("PATH: " + path + " does not run")))
}
