package explore

import "slices"

// widestRound is how many parts a set is first cut into. They are tried side by
// side, and a run that fails may take as long as all the others together.
const widestRound = 8

// minimise is delta debugging. Given that the whole set fails, it returns ever
// smaller subsets that do, the last of which fails no more if any one member is
// taken away. The function fail is given the candidates of one round.
func minimise(set []int, fail func(candidates [][]int) []bool) (found [][]int) {
	found = [][]int{set}
	for parts := min(len(set), widestRound); len(set) > 0; {
		var chunks, rests [][]int
		for i := range parts {
			from, to := i*len(set)/parts, (i+1)*len(set)/parts
			chunks, rests = append(chunks, set[from:to]), append(rests, slices.Concat(set[:from], set[to:]))
		}
		candidates := rests
		if parts > 2 {
			candidates = slices.Concat(rests, chunks)
		}
		failed := fail(candidates)
		best, needed := set, []int{}
		for i, candidate := range candidates {
			if failed[i] && len(candidate) < len(best) {
				best = candidate
			}
			if i < parts && !failed[i] {
				needed = append(needed, chunks[i]...)
			}
		}
		// What can be spared one at a time can often be spared all together.
		if len(needed) < len(best) && len(needed) > 0 && fail([][]int{needed})[0] {
			best = needed
		}
		switch {
		case len(best) < len(set):
			set, found, parts = best, append(found, best), min(len(best), widestRound)
		case parts == len(set):
			return found
		default:
			parts = min(2*parts, len(set))
		}
	}
	return found
}
