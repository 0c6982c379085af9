package tools_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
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

func TestAKubernetesThatIsTooOldIsRefusedBeforeAnythingIsInstalled(t *testing.T) {
	h := newHost(t)
	calls := h.conda("conda", "1.34.3", "")
	for _, version := range []string{"1.27", "v1.27.16", "1.9", "0.99"} {
		h.Expect(tools.Options{Kubernetes: version}.Validate()).To(MatchError(HaveSuffix("needs Kubernetes 1.28 or later, not " + strings.TrimPrefix(version, "v"))))
		h.Expect(h.find(tools.Kubectl, tools.Options{Kubernetes: version})).Error().To(MatchError(ContainSubstring("1.28 or later")))
	}
	for _, version := range []string{"1.28", "1.28.0", "1.100", "2.0"} {
		h.Expect(tools.Options{Kubernetes: version}.Validate()).To(Succeed())
	}
	for _, variable := range []string{"KUBEBUILDER_ASSETS", "SEATRIAL_TOOLS"} {
		for _, server := range []tools.Program{tools.APIServer, tools.ControllerManager} {
			dir := h.dir("1.27.1", server)
			t.Setenv(variable, dir)
			refusal := MatchError(HavePrefix(filepath.Join(dir, string(server)) + " (" + variable + ") is Kubernetes 1.27.1, and Seatrial needs 1.28 or later"))
			for _, program := range []tools.Program{tools.APIServer, tools.ControllerManager, tools.Kubectl} {
				h.Expect(h.find(program, tools.Options{})).Error().To(refusal)
			}
			h.Expect(tools.List(t.Context(), tools.Options{})).Error().To(refusal)
		}
	}
	h.Expect(calls()).To(BeEmpty())
	h.Expect(h.downloads.Load()).To(BeZero())
	h.Expect(h.find(tools.ControllerManager, tools.Options{Kubernetes: tools.DefaultKubernetes})).To(HavePrefix(h.cache), "as the refusal advises")
}

func TestAnOldKubectlAndAServerBuiltFromSourceAreTaken(t *testing.T) {
	h := newHost(t)
	for program, version := range map[tools.Program]string{tools.Kubectl: "1.20.0", tools.APIServer: "0.0.0-master", tools.ControllerManager: "1.28.0"} {
		dir := h.dir(version, program)
		h.Expect(h.find(program, tools.Options{Dir: dir})).To(HavePrefix(dir))
	}
}
