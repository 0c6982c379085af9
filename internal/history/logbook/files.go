package logbook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	extension  = ".log"
	timeLayout = "2006-01-02T15:04:05.000000000Z07:00"
)

// FileName is the name under which Save writes a source: "pod_db-0_mysql.log".
func FileName(source string) string {
	return strings.NewReplacer("_", "%5F", "%2F", "_").Replace(url.PathEscape(source)) + extension
}

// Save writes one file for each source into dir, which it makes if there is any.
// Every line's text passes through redact, unless that is nil.
func (b *Book) Save(dir string, redact func(string) string) error {
	for _, source := range b.Sources() {
		lines := b.Since(source, time.Time{})
		var text bytes.Buffer
		if dropped := b.Dropped(source); dropped > 0 {
			fmt.Fprintf(&text, "%s [%d earlier lines were not kept]\n", lines[0].At.UTC().Format(timeLayout), dropped)
		}
		for _, line := range lines {
			if redact != nil {
				line.Text = redact(line.Text)
			}
			fmt.Fprintf(&text, "%s %s\n", line.At.UTC().Format(timeLayout), line.Text)
		}
		err := os.MkdirAll(dir, 0o755)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, FileName(source)), text.Bytes(), 0o644)
		}
		if err != nil {
			return fmt.Errorf("save the log of %s: %w", source, err)
		}
	}
	return nil
}

// Load reads what Save wrote. A directory that does not exist is an empty book.
func Load(dir string) (*Book, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("load logs: %w", err)
	}
	book := &Book{}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), extension); ok && !entry.IsDir() {
			if err := book.load(filepath.Join(dir, entry.Name()), name); err != nil {
				return nil, err
			}
		}
	}
	return book, nil
}

func (b *Book) load(path, name string) error {
	source, err := url.PathUnescape(strings.ReplaceAll(name, "_", "/"))
	if err != nil {
		return fmt.Errorf("%s: not the name of a saved log: %w", path, err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("load logs: %w", err)
	}
	number := 0
	for line := range strings.Lines(string(content)) {
		number++
		stamp, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		at, err := time.Parse(timeLayout, stamp)
		if err != nil {
			return fmt.Errorf("%s:%d: the line does not begin with a time", path, number)
		}
		b.add(source, Line{At: at, Text: text})
	}
	return nil
}
