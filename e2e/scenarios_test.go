package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/host/quiet"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
	"github.com/seatrial/seatrial/sim"
	"github.com/seatrial/seatrial/sim/simtest"
)

func TestMain(m *testing.M) {
	quiet.Libraries()
	// The scenarios find seatrial-operator as they do beside bin/seatrial.
	if err := os.Setenv("PATH", filepath.Join(cli.Root(), "bin")+string(filepath.ListSeparator)+os.Getenv("PATH")); err != nil {
		panic(err)
	}
	m.Run()
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	cli.Bin(t)
	RegisterFailHandler(Fail)
	config, _ := GinkgoConfiguration()
	if err := mysqltest.Lack(t); err != nil {
		t.Logf("the scenarios that are tagged mysql are skipped: %v", err)
		config.LabelFilter = "!mysql"
	}
	RunSpecs(t, "Scenarios", config)
}

var _ = simtest.Describe("scenarios", scenarioOptions(), "../scenarios")

func scenarioOptions() sim.Options {
	if os.Getenv("SEATRIAL_LONG") != "" {
		return sim.Options{MySQL: "local"}
	}
	return sim.Options{MySQL: "local", Tags: []string{"!slow"}}
}
