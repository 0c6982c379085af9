package history

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
)

// A history file is JSON Lines: a header, then one Entry a line. Readers pass
// over fields that they do not know, so adding a field needs no new version;
// changing what one means does.
const (
	fileFormat  = "seatrial-history"
	fileVersion = 1
)

type fileHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Write writes entries in the file form, one at a time.
func Write(w io.Writer, entries iter.Seq[Entry]) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(fileHeader{Format: fileFormat, Version: fileVersion}); err != nil {
		return fmt.Errorf("write the history's header: %w", err)
	}
	for entry := range entries {
		if err := encoder.Encode(entry); err != nil {
			return fmt.Errorf("write history entry %d: %w", entry.Seq, err)
		}
	}
	if err := buffered.Flush(); err != nil {
		return fmt.Errorf("write the history: %w", err)
	}
	return nil
}

// ReadFile returns the entries of a history file. An error names the file and the line.
func ReadFile(path string) ([]Entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	if err := readHeader(decoder); err != nil {
		return nil, fmt.Errorf("%s: line 1: %w", path, err)
	}
	var entries []Entry
	for line := 2; ; line++ {
		var entry Entry
		switch err := decoder.Decode(&entry); {
		case errors.Is(err, io.EOF):
			return entries, nil
		case err != nil:
			return nil, fmt.Errorf("%s: line %d: %w", path, line, err)
		}
		entries = append(entries, entry)
	}
}

func readHeader(decoder *json.Decoder) error {
	var header fileHeader
	if err := decoder.Decode(&header); err != nil {
		return fmt.Errorf("not a Seatrial history: %w", err)
	}
	switch {
	case header.Format != fileFormat || header.Version < 1:
		return errors.New("not a Seatrial history")
	case header.Version > fileVersion:
		return fmt.Errorf("the history has version %d and this Seatrial reads up to %d: upgrade it", header.Version, fileVersion)
	}
	return nil
}
