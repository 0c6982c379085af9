package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const receiptName = "seatrial-receipt.json"

// CacheDir returns the harness's directory under the user's cache directory. It need not exist yet.
func CacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find the cache directory: %w", err)
	}
	return filepath.Join(dir, "seatrial"), nil
}

// receipt is written into an install last of all, once each program has been seen
// to run. A conda prefix cannot be moved, so a rename cannot mark it complete.
type receipt struct {
	Version string            `json:"version"`
	Sizes   map[Program]int64 `json:"sizes"`
}

func (p Program) under(prefix string) string { return filepath.Join(prefix, "bin", string(p)) }

// cached finds a program in a complete, undamaged install of the wanted version.
func cached(program Program, wanted string) Found {
	// A cache that cannot be read is empty; installing into it reports why.
	cache, err := CacheDir()
	if err != nil {
		return Found{Program: program}
	}
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), program.suite().name+"-") {
			continue
		}
		prefix := filepath.Join(cache, entry.Name())
		if version, ok := program.suite().intact(prefix); ok && satisfies(version, wanted) {
			return Found{Program: program, Path: program.under(prefix), Version: version, Origin: "cache"}
		}
	}
	return Found{Program: program}
}

// intact reports whether an install still is as its receipt says.
func (s *suite) intact(prefix string) (version string, ok bool) {
	var r receipt
	if text, err := os.ReadFile(filepath.Join(prefix, receiptName)); err != nil || json.Unmarshal(text, &r) != nil {
		return "", false
	}
	for _, program := range s.programs {
		path := program.under(prefix)
		if info, err := os.Stat(path); err != nil || info.Size() != r.Sizes[program] || !isProgram(path) {
			return "", false
		}
	}
	return r.Version, true
}

// accept runs each program of a new install, and writes the receipt if all is well.
func (s *suite) accept(ctx context.Context, prefix, wanted string) error {
	r := receipt{Sizes: map[Program]int64{}}
	for _, program := range s.programs {
		path := program.under(prefix)
		version, err := program.versionAt(ctx, path)
		if err != nil {
			return err
		}
		if !satisfies(version, wanted) {
			return fmt.Errorf("it installed %s %s", program, version)
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		r.Sizes[program] = info.Size()
		if r.Version == "" {
			r.Version = version
		}
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	// Half a receipt is not JSON, so this write need not be atomic.
	return os.WriteFile(filepath.Join(prefix, receiptName), text, 0o644)
}
