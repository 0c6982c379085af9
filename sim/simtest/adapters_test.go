package simtest_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/sim"
	"github.com/seatrial/seatrial/sim/simtest"
)

// The tests named Inner are a user's. They fail, so they run only in a child process.
const innerVariable = "SIMTEST_INNER"

func inner(t *testing.T) {
	if os.Getenv(innerVariable) == "" {
		t.Skip("run by another test")
	}
}

func TestInnerSubtests(t *testing.T) {
	inner(t)
	simtest.Run(t, sim.Options{}, "testdata/mixed")
}

func TestInnerNothingToRun(t *testing.T) {
	inner(t)
	simtest.Run(t, sim.Options{}, t.TempDir())
}

func TestInnerSpecs(t *testing.T) {
	inner(t)
	simtest.Describe("mixed", sim.Options{}, "testdata/mixed")
	ginkgo.It("takes GinkgoT", func() { simtest.New(ginkgo.GinkgoT(), sim.Options{}).Do("absent: pod") })
	ginkgo.RunSpecs(t, "Inner")
}

func runInner(args ...string) (string, error) {
	command := exec.Command(os.Args[0], append(args, "-test.v", "-ginkgo.no-color")...)
	command.Env = append(os.Environ(), innerVariable+"=1")
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestFailuresNameTheScenariosLine(t *testing.T) {
	t.Parallel()
	output, err := runInner("-test.run", "Inner")
	g := NewWithT(t)
	g.Expect(err).To(HaveOccurred())
	for _, want := range []string{
		"--- PASS: TestInnerSubtests/passes", "--- FAIL: TestInnerSubtests/fails",
		"testdata/mixed/fails.yaml:4: expect cm/a: not met within 1ms", "seatrial run testdata/mixed/fails.yaml --seed",
		"--- FAIL: TestInnerNothingToRun",
		"[FAIL] mixed [It] fails", "2 Passed | 1 Failed",
	} {
		g.Expect(output).To(ContainSubstring(want))
	}
}

func TestRunAndLabelsChooseScenarios(t *testing.T) {
	t.Parallel()
	output, err := runInner("-test.run", "InnerSubtests|InnerSpecs/passes", "-test.skip", "InnerSubtests/fails", "-ginkgo.label-filter", "a-b")
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred(), output)
	g.Expect(output).To(And(ContainSubstring("--- PASS: TestInnerSubtests/passes"), ContainSubstring("Ran 1 of 3 Specs")))
}
