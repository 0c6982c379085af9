// Package coverage gathers, over all the runs of a command, which statements of
// its Go controllers ran and which of any controller's rights were used.
package coverage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// Collector is safe for concurrent use, and its zero value is ready.
type Collector struct {
	mu       sync.Mutex
	programs map[string]*Program
	rights   []Right
}

// Program returns the counters of a program that was built with BuildFlags.
func (c *Collector) Program(path string) (_ *Program, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.programs[path]; known != nil {
		return known, nil
	}
	program, err := openProgram(path)
	if err != nil {
		return nil, fmt.Errorf("--cover: %w", err)
	}
	if c.programs == nil {
		c.programs = map[string]*Program{}
	}
	c.programs[path] = program
	return program, nil
}

// AddRights takes in what one run showed.
func (c *Collector) AddRights(rights []Right) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rights = MergeRights(c.rights, rights)
}

// Rights are those of all runs so far.
func (c *Collector) Rights() []Right {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.rights
}

// Profile gives what `go tool cover` reads, or nil if no Go controller has run.
// The programs' directories must still be there.
func (c *Collector) Profile(ctx context.Context) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var profiles [][]byte
	var errs []error
	for _, path := range slices.Sorted(maps.Keys(c.programs)) {
		profile, err := c.programs[path].profile(ctx)
		if err != nil {
			errs = append(errs, fmt.Errorf("the coverage of %s: %w", filepath.Base(path), err))
		}
		profiles = append(profiles, profile)
	}
	merged, err := MergeProfiles(profiles...)
	return merged, errors.Join(append(errs, err)...)
}

func (p *Program) profile(ctx context.Context) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return nil, p.err
	}
	// A program describes its statements there as it starts.
	entries, err := os.ReadDir(p.Dir())
	at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), metaPrefix) })
	if at < 0 {
		return nil, err
	}
	if err := p.writeCounters(strings.TrimPrefix(entries[at].Name(), metaPrefix)); err != nil {
		return nil, err
	}
	tool, err := exec.LookPath("go")
	if err != nil {
		return nil, err
	}
	file := p.path + ".out"
	if _, err := proc.Output(ctx, proc.Spec{Path: tool, Dir: p.Dir(), Env: os.Environ(), Args: []string{"tool", "covdata", "textfmt", "-i=.", "-o=" + file}}); err != nil {
		return nil, err
	}
	profile, err := os.ReadFile(file)
	return bytes.TrimSpace(profile), err
}
