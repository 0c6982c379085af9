package tools_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/host/tools"
)

func TestProgramsAreLookedForInOrder(t *testing.T) {
	h := newHost(t)
	option := h.dir("1.30.0", tools.Kubectl)
	variable := h.dir("1.31.0", tools.Kubectl, tools.MySQLD)
	t.Setenv("SEATRIAL_TOOLS", variable)
	t.Setenv("KUBEBUILDER_ASSETS", h.dir("1.32.0", tools.Kubectl, tools.MySQLD, tools.APIServer))
	listed := must(tools.List(t.Context(), tools.Options{Dir: option}))
	h.Expect(slices.DeleteFunc(listed, func(found tools.Found) bool { return found.Program.Optional() })).To(HaveExactElements(
		And(HaveField("Origin", "KUBEBUILDER_ASSETS"), HaveField("Version", "1.32.0")),
		Equal(tools.Found{Program: tools.ControllerManager}),
		And(HaveField("Origin", "option"), HaveField("Version", "1.30.0")),
		And(HaveField("Origin", "SEATRIAL_TOOLS"), HaveField("Version", "1.31.0")),
	))
	h.Expect(h.find(tools.Kubectl, tools.Options{Dir: option, Kubernetes: "v1.31"})).To(Equal(filepath.Join(variable, "kubectl")))
	h.Expect(h.downloads.Load()).To(BeZero())
}

func TestAVersionMatchesWholeNumbers(t *testing.T) {
	h := newHost(t)
	h.Expect(h.find(tools.Kubectl, tools.Options{Dir: h.dir("1.34.30", tools.Kubectl), Kubernetes: "1.34.3"})).To(HavePrefix(h.cache))
}

func TestEnvtestsAPIServerGetsAControllerManagerOfItsOwnMinorVersion(t *testing.T) {
	h := newHost(t)
	assets := h.dir("1.31.0", tools.APIServer, tools.Kubectl)
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	h.Expect(h.find(tools.APIServer, tools.Options{})).To(HavePrefix(assets))
	h.Expect(os.ReadFile(must(h.find(tools.ControllerManager, tools.Options{})))).To(ContainSubstring("v1.31.9"))
}

func TestAWrongPlaceIsAnErrorUnlessItWasMeantForAnotherTool(t *testing.T) {
	h := newHost(t)
	absent := filepath.Join(t.TempDir(), "absent")
	t.Setenv("KUBEBUILDER_ASSETS", absent)
	h.Expect(h.find(tools.Kubectl, tools.Options{})).To(HavePrefix(h.cache))

	t.Setenv("SEATRIAL_TOOLS", absent)
	h.Expect(h.find(tools.Kubectl, tools.Options{})).Error().To(MatchError(And(ContainSubstring("SEATRIAL_TOOLS"), ContainSubstring(absent))))

	dir := h.dir("1.34.3", tools.Kubectl)
	h.Expect(os.Chmod(filepath.Join(dir, "kubectl"), 0o644)).To(Succeed())
	h.Expect(h.find(tools.Kubectl, tools.Options{Dir: dir})).Error().To(MatchError(ContainSubstring("is not an executable file")))
}

func TestAVersionThatIsNoneIsRefusedBeforeAnythingRuns(t *testing.T) {
	h := newHost(t)
	calls := h.conda("conda", "1.34.3", "")
	for _, version := range []string{"latest", "1", "1.34.", "../1.34", "1.34 extra"} {
		h.Expect(tools.Options{Kubernetes: version}.Validate()).To(MatchError(ContainSubstring("is not a Kubernetes version")))
		h.Expect(h.find(tools.MySQLD, tools.Options{MySQL: version})).Error().To(MatchError(ContainSubstring("write one such as 8.4 or 8.4.2")))
	}
	h.Expect(calls()).To(BeEmpty())
}
