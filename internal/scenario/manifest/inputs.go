package manifest

import (
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Inputs returns what the objects at a path were last made from, or would have been if it existed: single
// files, and directories with all that is below them. It returns nothing for a path of plain manifests.
func Inputs(path string) (files, trees []string) {
	switch {
	case IsChart(path):
		return nil, chartTrees(path)
	case !Kustomizes(path):
		return nil, nil
	case isKustomization(path):
		path = filepath.Dir(path)
	}
	building.Lock()
	defer building.Unlock()
	if dir, err := yamlfile.Abs(path); err == nil && builds[dir] != nil {
		return slices.Clone(builds[dir].sought), nil
	}
	return nil, nil
}

// chartTrees gives a chart, and those of its dependencies that are on this machine.
func chartTrees(path string) []string {
	trees := []string{path}
	for _, dependency := range readChartFile(path).Dependencies {
		if dir, local := dependency.dir(path); local {
			trees = append(trees, dir)
		}
	}
	return trees
}
