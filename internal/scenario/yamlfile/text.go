package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/seatrial/seatrial/internal/scenario/source"
)

// The limits of one file. MaxValues and MaxExpanded count what an alias stands
// for each time that it is used.
const (
	MaxSize     = 8 << 20
	MaxExpanded = 32 << 20
	MaxValues   = 1_000_000
	MaxDepth    = 200
)

// HasExtension reports whether a file found in a directory counts as YAML or
// JSON. Hidden files, which editors and archivers leave behind, do not.
func HasExtension(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".yaml", ".yml", ".json":
		return !strings.HasPrefix(filepath.Base(name), ".")
	}
	return false
}

// Read parses the file at path. See Parse.
func Read(path string) ([]*Node, error) {
	data, err := ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(data, source.Position{File: path})
}

// ReadBytes returns a file's contents, or, of one that is too large, just enough
// for Parse to refuse it.
func ReadBytes(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, FileError(path, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return nil, FileError(path, err)
	}
	return data, nil
}

// Abs makes a path absolute. Unlike filepath.Abs, it takes ".." as the system
// does when the working directory was reached through a symbolic link.
func Abs(path string) (string, error) {
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fmt.Errorf("find the working directory: %w", err)
	}
	return filepath.Join(dir, path), nil
}

// Physical resolves the symbolic links in as much of path as exists, so it is
// the same for every path to one file.
func Physical(path string) string {
	if absolute, err := Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Physical(parent), filepath.Base(path))
	}
	return path
}

// FileError reports a file that cannot be read, naming it once.
func FileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return source.Position{File: path}.Errorf("%w", err)
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode turns a file's bytes into text with "\n" for line ends and no byte
// order marks. Bytes that are not Unicode stay as they are.
func Decode(data []byte) string {
	if wide := wideEncoding(data); wide != nil {
		if decoded, err := wide.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	text := lineEnds.Replace(string(data))
	// Files that were joined have a mark at each seam, and DOS ends one with Ctrl-Z.
	text = strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\n\ufeff", "\n")
	return strings.TrimRight(text, "\x1a\x00")
}

// wideEncoding tells UTF-16 and UTF-32 by the mark, or else by the zero bytes
// around the first character, as the YAML specification does.
func wideEncoding(data []byte) encoding.Encoding {
	switch {
	case len(data) < 4:
		return nil
	case data[0] == 0 && data[1] == 0:
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case data[2] == 0 && data[3] == 0:
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case data[0] == 0 || bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case data[1] == 0 || bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return nil
}

// checkCharacters finds what the YAML library would refuse without saying where.
func (d *document) checkCharacters(text string) error {
	line, column := 1, 0
	for i, r := range text {
		column++
		switch {
		case r == '\n':
			line, column = line+1, 0
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			return d.at(line, column).Errorf("byte 0x%02X is not UTF-8; save the file as UTF-8", text[i])
		case r < ' ' && r != '\t', r >= 0x7f && r < 0xa0 && r != 0x85:
			return d.at(line, column).Errorf("YAML cannot hold the control character %U; remove it", r)
		}
	}
	return nil
}

var (
	jsonEscape    = regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\.`)
	version12     = regexp.MustCompile(`(?m)^%YAML 1\.2\b`)
	trailingBlank = regexp.MustCompile(`(?m)^[ \t]*\t[ \t]*(#.*)?$`)
)

// jsonAsYAML rewrites what is valid in JSON alone: tabs for indentation, "\/"
// and surrogate pairs.
func jsonAsYAML(text string) string {
	return jsonEscape.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", " "), func(escape string) string {
		var character string
		if (len(escape) > 2 || escape == `\/`) && json.Unmarshal([]byte(`"`+escape+`"`), &character) == nil {
			return character
		}
		return escape
	})
}

// dedent removes the indentation that all lines share, which text in a Go
// string literal has from the code around it. It returns how much that was.
func dedent(text string) (string, int) {
	var shared string
	first := true
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " \t")
		if strings.TrimSpace(rest) == "" {
			continue
		}
		if first {
			shared, first = line[:len(line)-len(rest)], false
		}
		for !strings.HasPrefix(line, shared) {
			shared = shared[:len(shared)-1]
		}
		if shared == "" {
			return text, 0
		}
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		rest, ok := strings.CutPrefix(line, shared)
		if !ok {
			rest = strings.TrimLeft(line, " \t")
		}
		out.WriteString(rest)
	}
	return out.String(), len(shared)
}
