package mysqld

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// imageOptionFile is what the image has in /etc/my.cnf.
const imageOptionFile = `[mysqld]
host-cache-size=0
skip-name-resolve
datadir=` + imageDataDir + `
socket=` + imageSocket + `
secure-file-priv=/var/lib/mysql-files
pid-file=/var/run/mysqld/mysqld.pid
!includedir /etc/mysql/conf.d/
`

// maxIncludeDepth is where mysqld stops following includes.
const maxIncludeDepth = 10

// optionReader reads option files as mysqld does, but from a container's files.
type optionReader struct {
	files filesystem
	// groups are the [groups] that the server reads.
	groups  []string
	options options
}

// read adds the options of a file, which may be missing unless it is required.
func (r *optionReader) read(name string, required bool, depth int) error {
	text, err := os.ReadFile(r.files.host(name))
	if _, mounted := r.files.mountOf(name); name == "/etc/my.cnf" && !mounted {
		text, err = []byte(imageOptionFile), nil
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && !required:
		return nil
	case err != nil:
		return refuse("cannot read the option file %s: %v", name, errors.Unwrap(err))
	}
	if info, err := os.Stat(r.files.host(name)); err == nil && info.Mode()&0o002 != 0 {
		// mysqld passes over a file that anyone could have written.
		if m, _ := r.files.mountOf(name); !m.ReadOnly {
			return nil
		}
	}

	group := ""
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimSpace(line)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '!':
			if err := r.include(line, depth); err != nil {
				return err
			}
		case line[0] == '[':
			inner, _, closed := strings.Cut(line[1:], "]")
			if !closed {
				return refuse("%s:%d: the group's name has no closing bracket", name, i+1)
			}
			group = strings.ToLower(strings.TrimSpace(inner))
		case group == "":
			return refuse("%s:%d: the option comes before any [group]", name, i+1)
		case slices.Contains(r.groups, group):
			r.options = append(r.options, parseOptionLine(line))
		}
	}
	return nil
}

func (r *optionReader) include(line string, depth int) error {
	if depth == maxIncludeDepth {
		return nil
	}
	if dir, ok := strings.CutPrefix(line, "!includedir"); ok {
		dir = strings.TrimSpace(dir)
		names, err := r.files.list(dir)
		if err != nil {
			return refuse("cannot read the included directory %s: %v", dir, errors.Unwrap(err))
		}
		for _, name := range names {
			if path.Ext(name) != ".cnf" {
				continue
			}
			if err := r.read(name, false, depth+1); err != nil {
				return err
			}
		}
	} else if name, ok := strings.CutPrefix(line, "!include"); ok {
		return r.read(strings.TrimSpace(name), false, depth+1)
	}
	return nil
}

var optionEscapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\b`, "\b", `\s`, " ", `\"`, `"`, `\'`, `'`, `\\`, `\`)

func parseOptionLine(line string) option {
	name, value, valued := strings.Cut(withoutComment(line), "=")
	value = strings.TrimSpace(value)
	if len(value) > 1 && (value[0] == '"' || value[0] == '\'') && value[len(value)-1] == value[0] {
		value = value[1 : len(value)-1]
	}
	return option{spelling: strings.TrimSpace(name), value: optionEscapes.Replace(value), valued: valued}
}

// withoutComment cuts a line at the first # outside quotes.
func withoutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == '#':
			return line[:i]
		}
	}
	return line
}
