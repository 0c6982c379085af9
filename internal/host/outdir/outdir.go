// Package outdir tells what Seatrial wrote in an output directory from what users
// keep there. The reports remove only the former, and a search for scenarios
// passes over only the former.
package outdir

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
)

// The names in an output directory that a search for scenarios meets.
const (
	LedgerFile  = ".seatrial"
	ReportFile  = "report.json"
	FindingsDir = "findings"
)

// Record is a line of the ledger, which lists what Seatrial has written.
type Record struct {
	// Name is a file or directory, relative to the output directory. Parents come first.
	Name string `json:"name"`
	// SHA256 is set for a file that a user may edit, which makes it theirs.
	SHA256 string `json:"sha256,omitempty"`
}

// Digest gives a Record's SHA256.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// ParseLedger leaves out what is not a record: a command that was killed may have left half a line.
func ParseLedger(content []byte) (records []Record) {
	for line := range bytes.Lines(content) {
		var r Record
		if json.Unmarshal(line, &r) == nil && filepath.IsLocal(r.Name) {
			records = append(records, r)
		}
	}
	return records
}

// ReportOpening is how every report.json of ours begins.
var ReportOpening = regexp.MustCompile(`^\{\s*"version": \d+,\s*"seed":`)

// findingOpening is how the files of explore and of shrink begin.
var findingOpening = regexp.MustCompile(`^# (Found by exploring|Shrunk from) `)

// Opens reports whether the first bytes of a regular file match.
func Opens(file string, opening *regexp.Regexp) bool {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	first, err := io.ReadAll(io.LimitReader(f, 512))
	return err == nil && opening.Match(first)
}

// IsReport reports whether a file is a report.json of ours.
func IsReport(file string) bool {
	return filepath.Base(file) == ReportFile && Opens(file, ReportOpening)
}

// Findings returns the paths of the findings that Seatrial wrote under dir and
// that nobody has edited. There are none unless dir is an output directory.
func Findings(dir string) (files []string) {
	entries, _ := os.ReadDir(filepath.Join(dir, FindingsDir))
	if len(entries) == 0 {
		return nil
	}
	ledger, noLedger := os.ReadFile(filepath.Join(dir, LedgerFile))
	records := ParseLedger(ledger)
	for _, entry := range entries {
		name := path.Join(FindingsDir, entry.Name())
		file, ours := filepath.Join(dir, name), false
		if noLedger != nil {
			// A copy, such as a CI artifact, may lack the hidden files.
			ours = IsReport(filepath.Join(dir, ReportFile)) && Opens(file, findingOpening)
		} else if entry.Type().IsRegular() {
			content, err := os.ReadFile(file)
			ours = err == nil && slices.Contains(records, Record{Name: name, SHA256: Digest(content)})
		}
		if ours {
			files = append(files, file)
		}
	}
	return files
}
