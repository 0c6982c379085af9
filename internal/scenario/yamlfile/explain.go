package yamlfile

import (
	"regexp"
	"sort"
	"strconv"
	"strings"
)

const (
	// invisible holds what editors and web pages put in place of a space, or of nothing.
	invisible       = "\u00a0\u2007\u202f\u200b\u3000\ufeff"
	invisibleAdvice = "a no-break or zero-width space; retype it with ordinary spaces"

	// maxSearched bounds the text that is parsed over again to find a mistake's line.
	maxSearched = 256 << 10
)

var (
	libraryError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	quoted       = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'`)
	flowTemplate = regexp.MustCompile(`(^|[\s,])[\[{].*\$\{\{|^\s*[^:]*\$\{\{.*\}\}\s*[,\]]`)
	leadingBang  = regexp.MustCompile(`(^|[:,\[-])\s+!`)
	leadingQuote = regexp.MustCompile(`(^\s*-|:)\s+("[^"]*"|'[^']*'|\[[^\]]*\])(\.|\s*[^\s,\]}#:])`)
	secondColon  = regexp.MustCompile(`:\s+[^\s{\[].*:(\s|$)`)
	tabIndent    = regexp.MustCompile(`^[ -]*\t`)
)

// explain turns the library's syntax error into one with the line of the mistake
// and, for the common ones, the way to mend it.
func (d *document) explain(err error) error {
	parts := libraryError.FindStringSubmatch(err.Error())
	if parts == nil {
		return d.at(1, 0).Errorf("invalid YAML: %w", err)
	}
	reported, _ := strconv.Atoi(parts[1])
	problem := parts[2]
	if strings.Contains(problem, "exceeded max depth") {
		return d.at(max(reported, 1), 0).Errorf("values are nested deeper than the limit of %d levels", MaxDepth)
	}
	number := d.locate(err, min(max(reported, 1), len(d.lines)))
	line := d.lines[number-1]
	bare := quoted.ReplaceAllString(line, `""`)
	var advice string
	switch {
	case tabIndent.MatchString(line):
		return d.at(number, strings.IndexByte(line, '\t')+1).Errorf("this line is indented with a tab; YAML allows only spaces")
	case strings.ContainsAny(line, invisible):
		advice = "the line holds " + invisibleAdvice
	case number > 1 && strings.ContainsAny(d.lines[number-2], invisible):
		// A key without a space after its colon is text that goes on into the next line.
		advice = "the line before holds " + invisibleAdvice
	case strings.HasPrefix(line, "```"):
		advice = "remove the ``` lines that were copied from Markdown"
	case strings.HasPrefix(line, "<<<<<<<"):
		advice = "the file holds an unresolved merge conflict"
	case flowTemplate.MatchString(bare):
		advice = "inside { } or [ ], a value with ${{ }} needs quotes"
	case leadingBang.MatchString(bare):
		advice = `CEL or any other value that begins with "!" needs quotes`
	case strings.Contains(problem, "unknown escape"):
		advice = "a backslash stays as it is only inside single quotes"
	case strings.Contains(problem, "unknown anchor"), strings.Contains(problem, "alphabetic or numeric"):
		advice = `a value that begins with "*" or "&" needs quotes`
	case leadingQuote.MatchString(line):
		advice = "a value that begins with a quote or a bracket needs quotes around the whole of it"
	case strings.Contains(problem, "mapping values") && secondColon.MatchString(line):
		advice = `CEL, ${{ }} or any other value that holds ": " needs quotes`
	case strings.Contains(problem, "mapping values"), strings.Contains(problem, "expected key"), strings.Contains(problem, "'-' indicator"):
		advice = "check the indentation, and that each key ends with a colon and a space"
	default:
		return d.at(number, 0).Errorf("invalid YAML: %s", problem)
	}
	return d.at(number, 0).Errorf("invalid YAML: %s; %s", problem, advice)
}

// locate finds the line of a mistake. The library often reports where the
// enclosing value begins; the mistake ends the shortest text that fails alike.
func (d *document) locate(err error, reported int) int {
	size := 0
	for _, line := range d.lines {
		size += len(line) + 1
	}
	if size > maxSearched {
		return reported
	}
	return reported + sort.Search(len(d.lines)-reported, func(i int) bool {
		_, again := decodeAll(strings.Join(d.lines[:reported+i], "\n") + "\n")
		return again != nil && again.Error() == err.Error()
	})
}
