package tools

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

const oldestCrun = "1.8"

// oldestOnPath has the programs that are taken from PATH, each with the oldest version that will do.
var oldestOnPath = map[Program]string{Crun: oldestCrun, Helm: oldestHelm}

// onPath finds the host's own copy of a program that distributions package. Found has no
// Path if there is none, or if there is one that will not do; passedOver then says why.
func onPath(ctx context.Context, program Program) (found Found, passedOver error) {
	none := Found{Program: program}
	oldest, taken := oldestOnPath[program]
	path, err := exec.LookPath(string(program))
	if !taken || err != nil {
		return none, nil
	}
	version, err := program.versionAt(ctx, path)
	if err != nil {
		return none, fmt.Errorf("PATH: %w", err)
	}
	if olderThan(version, oldest) {
		return none, fmt.Errorf("PATH: %s is version %s, older than %s", path, version, oldest)
	}
	return Found{Program: program, Path: path, Version: version, Origin: "PATH"}, nil
}

func numbers(version string) []int {
	var parts []int
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part) // A version holds only digits and dots.
		parts = append(parts, number)
	}
	return parts
}
