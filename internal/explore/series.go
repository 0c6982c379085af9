package explore

import (
	"regexp"
	"slices"
)

// mostSiblings is how many objects whose names differ only in a number are planned, besides the last.
const mostSiblings = 2

var number = regexp.MustCompile(`\d+`)

// distinctChanges gives the indexes of the changes, without those to the middle of a series of alike objects.
func distinctChanges(r *trace, changes []change) []int {
	indexes := make([]int, len(changes))
	for i := range indexes {
		indexes[i] = i
	}
	glob := func(i int) string { return r.glob(changes[i].resource(), changes[i].Name) }
	return dropMiddle(indexes, mostSiblings, func(i int) string { return number.ReplaceAllString(glob(i), "#") }, glob)
}

// dropMiddle keeps, of each series, the items of its first few members and of its last.
func dropMiddle[T any, M comparable](items []T, first int, series func(T) string, member func(T) M) []T {
	members := map[string][]M{}
	for _, item := range items {
		members[series(item)] = appendNew(members[series(item)], member(item))
	}
	return slices.DeleteFunc(items, func(item T) bool {
		all := members[series(item)]
		i := slices.Index(all, member(item))
		return i >= first && i < len(all)-1
	})
}
