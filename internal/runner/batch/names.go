package batch

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario"
)

// distinguish puts, before each name that several scenarios have, as many of
// their directories as tell them apart: "apps/restart" and "mysql/restart".
// Within one directory they are numbered.
func distinguish(scenarios []*scenario.Scenario) []*scenario.Scenario {
	namesakes := map[string][]int{}
	for i, s := range scenarios {
		namesakes[s.Name] = append(namesakes[s.Name], i)
	}
	result := slices.Clone(scenarios)
	for name, indexes := range namesakes {
		if len(indexes) == 1 {
			continue
		}
		dirs := make([]string, len(indexes))
		for i, index := range indexes {
			dirs[i] = filepath.ToSlash(filepath.Dir(scenarios[index].File))
		}
		seen := map[string]int{}
		for i, prefix := range shortestEnds(dirs) {
			renamed := *scenarios[indexes[i]]
			renamed.Name = path.Join(prefix, name)
			if seen[prefix]++; seen[prefix] > 1 {
				renamed.Name += fmt.Sprintf("~%d", seen[prefix])
			}
			result[indexes[i]] = &renamed
		}
	}
	return result
}

// shortestEnds returns the same number of last elements of each path: the fewest
// that keep different paths different.
func shortestEnds(paths []string) []string {
	for n := 0; ; n++ {
		ends := make([]string, len(paths))
		for i, p := range paths {
			elements := strings.Split(p, "/")
			ends[i] = strings.Join(elements[max(0, len(elements)-n):], "/")
		}
		if distinct(ends) == distinct(paths) {
			return ends
		}
	}
}

func distinct(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }
