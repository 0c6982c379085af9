package simtest

import (
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/sim"
)

// Describe makes a Ginkgo container with a spec for each scenario in the files and
// directories. A scenario's tags are its spec's labels. Like ginkgo.Describe, it
// returns a value so that it can be called at the top of a file.
func Describe(text string, options sim.Options, paths ...string) bool {
	return ginkgo.Describe(text, ginkgo.Offset(1), func() {
		scenarios, err := sim.Load(options, paths...)
		if err != nil {
			ginkgo.It("loads its scenarios", func() { ginkgo.Fail(report.Inert(err.Error())) })
		}
		for _, scenario := range scenarios {
			location := types.CodeLocation{FileName: scenario.File, LineNumber: 1}
			ginkgo.It(scenario.Name, location, labels(scenario.Tags), func(ctx ginkgo.SpecContext) {
				result := scenario.Run(ctx)
				if result.Verdict != sim.Pass {
					ginkgo.Fail(result.String())
				}
				ginkgo.GinkgoWriter.Println(result)
			})
		}
	})
}

// labels replaces the characters that have a meaning in Ginkgo's label filters.
func labels(tags []string) ginkgo.Labels {
	var labels ginkgo.Labels
	for _, tag := range tags {
		labels = append(labels, strings.Map(func(r rune) rune {
			if strings.ContainsRune("&|!,()/", r) {
				return '-'
			}
			return r
		}, tag))
	}
	return labels
}
