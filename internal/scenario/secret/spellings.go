package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// shortestLine is the least length at which one line of a value is looked for by itself.
const shortestLine = 12

// longestTyped is the length of the longest value that is taken to be written in a command.
const longestTyped = 1024

// spellings lists the ways in which a value turns up outside its Secret: as it
// is, in base64, escaped for JSON, Go, a shell or a URL, printed as a Go byte slice,
// and line by line, which is how a log or an indented document holds a key.
func spellings(value string) []string {
	all := []string{base64.StdEncoding.EncodeToString([]byte(value))}
	trimmed := strings.TrimSpace(value)
	if len(trimmed) < shortest {
		return all
	}
	inJSON, _ := json.Marshal(trimmed) // Strings always encode.
	inGo := strconv.Quote(trimmed)
	all = append(all,
		trimmed,
		string(inJSON[1:len(inJSON)-1]),
		inGo[1:len(inGo)-1],
		url.QueryEscape(trimmed),
		url.PathEscape(trimmed),
		url.User(trimmed).String(),
		fmt.Sprintf("%d", []byte(value)),
	)
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawStdEncoding, base64.RawURLEncoding} {
		all = append(all, encoding.EncodeToString([]byte(trimmed)))
	}
	all = append(all, insideBase64(trimmed)...)
	// A step's summary is on one line.
	all = append(all, strings.Join(strings.Fields(trimmed), " "))
	if len(trimmed) <= longestTyped {
		all = append(all, quoted(trimmed)...)
	}
	for line := range strings.Lines(trimmed) {
		// The lines that frame a PEM block are the same in every one.
		if line = strings.TrimSpace(line); len(line) >= shortestLine && !strings.HasPrefix(line, "-----") {
			all = append(all, line)
		}
	}
	return all
}

var (
	specialInQuotes = regexp.MustCompile("[\"$`\\\\]")
	specialInShell  = regexp.MustCompile(`[^\w@%+=:,./-]`)
)

// quoted gives a value as it stands in a shell's word, a string of YAML or SQL, and a
// regular expression, and as a message quotes one of those or a string of Go.
func quoted(value string) []string {
	inGo := func(text string) string { return strings.TrimSuffix(strconv.Quote(text)[1:], `"`) }
	all := []string{
		strings.ReplaceAll(value, "'", `'\''`),
		strings.ReplaceAll(value, "'", `'"'"'`),
		strings.ReplaceAll(value, "'", "''"),
		specialInQuotes.ReplaceAllString(value, `\$0`),
		specialInShell.ReplaceAllString(value, `\$0`),
		regexp.QuoteMeta(value),
		inGo(value),
	}
	for _, spelling := range all {
		all = append(all, inGo(spelling))
	}
	return all
}

// insideBase64 gives what a value looks like in the base64 of a longer text, such
// as "user:password": for each of three alignments, the digits that it alone decides.
func insideBase64(value string) []string {
	if len(value) < distinctive {
		return nil
	}
	var all []string
	for before := range 3 {
		digits := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), value...))
		all = append(all, digits[(before*8+5)/6:(before+len(value))*8/6])
	}
	return all
}
