package mysqld

import (
	"regexp"
	"strings"
)

var delimiterCommand = regexp.MustCompile(`^(?i:delimiter)[ \t]+(\S+)[^\n]*`)

// splitStatements cuts a script into statements as the mysql client does. It
// follows DELIMITER, and drops the comments between statements.
func splitStatements(script string) []string {
	var statements []string
	delimiter, start := ";", -1
	end := func(at int) {
		if start >= 0 {
			statements = append(statements, strings.TrimSpace(script[start:at]))
		}
		start = -1
	}
	for i := 0; i < len(script); {
		rest := script[i:]
		if n := blankLength(rest); n > 0 {
			i += n
			continue
		}
		if strings.HasPrefix(rest, delimiter) {
			end(i)
			i += len(delimiter)
			continue
		}
		if start < 0 {
			if command := delimiterCommand.FindStringSubmatch(rest); command != nil {
				delimiter = command[1]
				i += len(command[0])
				continue
			}
			start = i
		}
		i += tokenLength(rest)
	}
	end(len(script))
	return statements
}

// blankLength measures the space or comment at the head of text. Comments that
// the server executes do not count.
func blankLength(text string) int {
	const space = " \t\r\n"
	through := func(closer string) int {
		if i := strings.Index(text[1:], closer); i >= 0 {
			return 1 + i + len(closer)
		}
		return len(text)
	}
	switch {
	case strings.IndexByte(space, text[0]) >= 0:
		return 1
	case text[0] == '#', text == "--", strings.HasPrefix(text, "--") && strings.IndexByte(space, text[2]) >= 0:
		return through("\n")
	case strings.HasPrefix(text, "/*") && !strings.HasPrefix(text, "/*!"):
		return through("*/")
	}
	return 0
}

// tokenLength measures the quoted string at the head of text, or else its first byte.
func tokenLength(text string) int {
	quote := text[0]
	if quote != '\'' && quote != '"' && quote != '`' {
		return 1
	}
	for i := 1; i < len(text); i++ {
		if text[i] == quote {
			return i + 1
		}
		if text[i] == '\\' && quote != '`' {
			i++
		}
	}
	return len(text)
}
