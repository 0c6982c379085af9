// Package source names places in the files that users write, and the errors
// that point at them.
package source

import (
	"fmt"
	"path/filepath"
)

// Position is a place in a file. Line and Column count from 1; zero means unknown.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// String gives file:line:column, without the parts that are unknown.
func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Path resolves a path that was written at p: it is relative to p's file.
func (p Position) Path(written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(filepath.Dir(p.File), written)
}

// Errorf reports a mistake in the user's input at p.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{Position: p, Cause: fmt.Errorf(format, args...)}
}

// Error is a mistake in the user's input. It makes a scenario invalid.
type Error struct {
	Position Position
	Cause    error
}

func (e *Error) Error() string {
	if e.Position.File == "" {
		return e.Cause.Error()
	}
	return e.Position.String() + ": " + e.Cause.Error()
}

func (e *Error) Unwrap() error { return e.Cause }
