package tools

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

// oldestCrun is the oldest version that is taken from PATH.
const oldestCrun = "1.8"

// crunOnPath finds the host's own crun, which distributions package. Found has no
// Path if there is none, or if there is one that will not do; passedOver then says why.
func crunOnPath(ctx context.Context) (found Found, passedOver error) {
	none := Found{Program: Crun}
	path, err := exec.LookPath(string(Crun))
	if err != nil {
		return none, nil
	}
	version, err := Crun.versionAt(ctx, path)
	if err != nil {
		return none, fmt.Errorf("PATH: %w", err)
	}
	if olderThan(version, oldestCrun) {
		return none, fmt.Errorf("PATH: %s is version %s, older than %s", path, version, oldestCrun)
	}
	return Found{Program: Crun, Path: path, Version: version, Origin: "PATH"}, nil
}

func numbers(version string) []int {
	var parts []int
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part) // A version holds only digits and dots.
		parts = append(parts, number)
	}
	return parts
}
