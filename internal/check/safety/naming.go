package safety

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/history"
)

// mostRanges keeps the naming of rows to one line. The history has them all.
const mostRanges = 12

// byServer gives a line for each server that the operations went to.
func byServer(operations []operation, line func(server history.Party, rows string) string) []string {
	grouped := map[history.Party][]operation{}
	for _, o := range operations {
		grouped[o.Server] = append(grouped[o.Server], o)
	}
	var lines []string
	for _, server := range slices.Sorted(maps.Keys(grouped)) {
		lines = append(lines, line(cmp.Or(server, "the Service"), nameRows(rowsOf(grouped[server]))))
	}
	return lines
}

func rowsOf(operations []operation) []int64 {
	rows := make([]int64, len(operations))
	for i, o := range operations {
		rows[i] = o.Row
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// nameRows gives "row 4" or "rows 4-7, 9".
func nameRows(rows []int64) string {
	if len(rows) == 1 {
		return fmt.Sprintf("row %d", rows[0])
	}
	rows = slices.Sorted(slices.Values(rows))
	var ranges []string
	for len(rows) > 0 && len(ranges) < mostRanges {
		n := 1
		for n < len(rows) && rows[n] == rows[n-1]+1 {
			n++
		}
		if n == 1 {
			ranges = append(ranges, fmt.Sprint(rows[0]))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", rows[0], rows[n-1]))
		}
		rows = rows[n:]
	}
	named := "rows " + strings.Join(ranges, ", ")
	if len(rows) > 0 {
		named += fmt.Sprintf(" and %d more", len(rows))
	}
	return named
}
