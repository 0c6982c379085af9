package batch

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario"
)

// Filter chooses scenarios. Its zero value chooses all.
type Filter struct {
	// Name matches a part of the name.
	Name *regexp.Regexp
	// Tags wants any of its tags, and none of those written "!tag".
	Tags []string
}

// Choose returns the scenarios that pass the filter, under names that tell them
// apart. Choosing nothing is an error, since it would otherwise be a pass.
func Choose(scenarios []*scenario.Scenario, filter Filter) ([]*scenario.Scenario, error) {
	chosen := slices.DeleteFunc(distinguish(scenarios), func(s *scenario.Scenario) bool { return !filter.passes(s) })
	if len(chosen) > 0 {
		return chosen, nil
	}
	var wants []string
	if filter.Name != nil {
		pattern := filter.Name.String()
		if len(scenarios) > 0 {
			pattern = scenarios[0].Secrets().Hide(pattern)
		}
		wants = append(wants, fmt.Sprintf("a name that matches /%s/", pattern))
	}
	if len(filter.Tags) > 0 {
		wants = append(wants, fmt.Sprintf("the tags %s (%s)", strings.Join(filter.Tags, ","), tagsInUse(scenarios)))
	}
	return nil, fmt.Errorf("no scenario, of %d, has %s", len(scenarios), strings.Join(wants, " and "))
}

func (f Filter) passes(s *scenario.Scenario) bool {
	wanted, met := false, false
	for _, tag := range f.Tags {
		tag, negated := strings.CutPrefix(strings.TrimSpace(tag), "!")
		has := slices.Contains(s.Tags, tag)
		if negated && has {
			return false
		}
		wanted, met = wanted || !negated, met || has
	}
	return (met || !wanted) && (f.Name == nil || s.Matches(f.Name))
}

func tagsInUse(scenarios []*scenario.Scenario) string {
	tags := map[string]bool{}
	for _, s := range scenarios {
		for _, tag := range s.Tags {
			tags[tag] = true
		}
	}
	if len(tags) == 0 {
		return "none has any"
	}
	return "in use: " + strings.Join(slices.Sorted(maps.Keys(tags)), ", ")
}
