package secrets_test

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// mark is a value whose two ends are random letters and digits, which no escaping
// or slug changes. What is between them is special to shells, YAML, JSON and URLs.
type mark struct{ head, middle, tail string }

func newMark(random *rand.Rand) mark {
	draw := func(alphabet string, length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	}
	const plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	return mark{"M" + draw(plain, 9), draw(` '"\$&<#:=/+%*`, random.IntN(6)), draw(plain, 10)}
}

func (m mark) String() string { return m.head + m.middle + m.tail }

// traces are the texts that give a mark away, even if it has been cut short, or is somewhere in base64.
func (m mark) traces() []string {
	traces := []string{m.head[:7], m.tail}
	for _, end := range []string{m.head, m.tail} {
		for skip := range 3 {
			traces = append(traces, base64.StdEncoding.EncodeToString([]byte(end[skip:skip+6])))
		}
	}
	return traces
}

// outputs are texts by the name of where they went.
type outputs map[string]string

// withFiles adds the path and the content of everything in dir.
func (o outputs) withFiles(t *testing.T, dir string) outputs {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if o["the names of files"] += path + "\n"; err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		o[path] = string(content) + unpacked(t, string(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// showing gives, for each output that gives the mark away, the text around the first place.
func (o outputs) showing(m mark) map[string]string {
	found := map[string]string{}
	for name, text := range o {
		for _, trace := range m.traces() {
			if i := strings.Index(text, trace); i >= 0 {
				found[name] = text[max(0, i-100):min(len(text), i+60)]
			}
		}
	}
	return found
}

func (o outputs) wantNone(t *testing.T, what string, marks ...mark) {
	t.Helper()
	for _, m := range marks {
		for name, text := range o.showing(m) {
			t.Errorf("%s: %q is in %s: %s", what, m, name, text)
		}
	}
}

var packed = regexp.MustCompile(`<script type="application/gzip"[^>]*>([^<]*)`)

// unpacked gives the data that index.html holds compressed.
func unpacked(t *testing.T, page string) string {
	t.Helper()
	var text strings.Builder
	for _, script := range packed.FindAllStringSubmatch(page, -1) {
		data, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(script[1])))
		if err == nil {
			_, err = io.Copy(&text, data)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return text.String()
}
