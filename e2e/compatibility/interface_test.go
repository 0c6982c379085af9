package compatibility

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

var recordFrom = flag.String("record", "", "write interface.txt from this released seatrial command")

func TestReleasedCommandsFlagsAndKeysRemain(t *testing.T) {
	file := released("interface.txt")
	if *recordFrom != "" {
		if err := os.WriteFile(file, []byte(strings.Join(interfaceOf(t, *recordFrom), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	current := interfaceOf(t, filepath.Join(cli.Bin(t), "seatrial"))
	for line := range strings.SplitSeq(strings.TrimSpace(string(read(t, file))), "\n") {
		if !slices.Contains(current, line) {
			t.Errorf("the release has %q, which is gone", line)
		}
	}
}

// interfaceOf has a line for each command, flag, scenario key and fixed value of a key.
func interfaceOf(t *testing.T, program string) []string {
	var root schema
	if err := json.Unmarshal([]byte(output(t, program, "schema")), &root); err != nil {
		t.Fatal(err)
	}
	keys := keyLister{definitions: root.Definitions, lines: map[string]bool{}, open: map[string]bool{}}
	keys.list(&root, "")
	return append(commandsOf(t, program), slices.Sorted(maps.Keys(keys.lines))...)
}

func output(t *testing.T, program string, args ...string) string {
	text, err := exec.CommandContext(t.Context(), program, args...).Output()
	if err != nil {
		t.Fatalf("seatrial %s: %v", strings.Join(args, " "), err)
	}
	return string(text)
}

var (
	commandList = regexp.MustCompile(`(?s)\nAvailable Commands:\n(.*?)\n\n`)
	flagLine    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)
)

func commandsOf(t *testing.T, program string, words ...string) []string {
	help := output(t, program, slices.Concat(words, []string{"--help"})...)
	command := strings.Join(append([]string{"seatrial"}, words...), " ")
	lines := []string{command}
	_, flags, _ := strings.Cut(help, "\nFlags:\n")
	for _, match := range flagLine.FindAllStringSubmatch(flags, -1) {
		if lines = append(lines, command+" "+match[2]); match[1] != "" {
			lines = append(lines, fmt.Sprintf("%s %s is %s", command, match[1], match[2]))
		}
	}
	if list := commandList.FindStringSubmatch(help); list != nil {
		for line := range strings.Lines(list[1]) {
			lines = append(lines, commandsOf(t, program, slices.Concat(words, strings.Fields(line)[:1])...)...)
		}
	}
	return lines
}

// schema is the part of JSON Schema that says which keys and values there are.
type schema struct {
	Title                   string
	Ref                     string `json:"$ref"`
	Properties, Definitions map[string]*schema
	AnyOf                   []*schema
	Items                   *schema
	// AdditionalProperties is false, or the schema of a map's values.
	AdditionalProperties json.RawMessage
	Enum                 []json.RawMessage
	Const                json.RawMessage
}

type keyLister struct {
	definitions map[string]*schema
	lines       map[string]bool
	// open are the definitions that are being listed, which may refer to themselves.
	open map[string]bool
}

// list names a key from the nearest title, such as a verb, so that a step is listed once wherever it may stand.
func (l keyLister) list(s *schema, path string) {
	if s == nil {
		return
	}
	if name, ok := strings.CutPrefix(s.Ref, "#/definitions/"); ok && !l.open[name] {
		l.open[name] = true
		l.list(l.definitions[name], path)
		delete(l.open, name)
	}
	if s.Title != "" {
		path = s.Title + ":"
	}
	for _, value := range append(s.Enum, s.Const) {
		if value != nil {
			l.lines[path+" = "+string(value)] = true
		}
	}
	for key, property := range s.Properties {
		l.lines[path+" "+key] = true
		l.list(property, path+" "+key)
	}
	for _, alternative := range append(s.AnyOf, s.Items) {
		l.list(alternative, path)
	}
	if values := new(schema); json.Unmarshal(s.AdditionalProperties, values) == nil {
		l.list(values, path+" *")
	}
}
