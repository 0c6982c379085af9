package coverage

import (
	"bytes"
	"fmt"

	"golang.org/x/tools/cover"
)

const modeLine = "mode: set\n"

// MergeProfiles gives one in which a statement is covered if it is in any. It is nil if they are all empty.
func MergeProfiles(profiles ...[]byte) ([]byte, error) {
	all := []byte(modeLine)
	for _, profile := range profiles {
		if _, blocks, _ := bytes.Cut(bytes.TrimSpace(profile), []byte("\n")); len(blocks) > 0 {
			all = append(append(all, blocks...), '\n')
		}
	}
	files, err := cover.ParseProfilesFromReader(bytes.NewReader(all))
	if err != nil || len(files) == 0 {
		return nil, err
	}
	merged := []byte(modeLine)
	for _, file := range files {
		for _, b := range file.Blocks {
			merged = fmt.Appendf(merged, "%s:%d.%d,%d.%d %d %d\n", file.FileName, b.StartLine, b.StartCol, b.EndLine, b.EndCol, b.NumStmt, b.Count)
		}
	}
	return merged, nil
}

// Statements counts those of a profile, and those of them that ran.
func Statements(profile []byte) (total, covered int, err error) {
	files, err := cover.ParseProfilesFromReader(bytes.NewReader(profile))
	for _, file := range files {
		for _, block := range file.Blocks {
			if total += block.NumStmt; block.Count > 0 {
				covered += block.NumStmt
			}
		}
	}
	return total, covered, err
}
