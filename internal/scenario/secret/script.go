package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands, in a text, for a part that only running it would give.
const Unknown = "\uE000"

// Script is what can be told of a command, without running it, about the Secrets that it makes.
type Script struct {
	// Values are given to kubectl for a Secret, and Files are the paths from which it is to read more.
	Values, Files []string
	// Patches are for a Secret. Documents, and the files in Manifests, may be Secrets.
	Patches, Documents, Manifests []string
	// Fed is what the script writes into pipes and files, and Indirect is set if it makes a Secret of such.
	Fed      []string
	Indirect bool
	// Opaque is set if it may make a Secret in any way, and Kubectl if it uses the cluster at all.
	Opaque, Kubectl bool

	variables map[string]string
	depth     int
}

// The limits of what is parsed: a script's length, a word's, and how deep `sh -c` is nested.
const (
	longestScript = 256 << 10
	deepestScript = 4
)

var (
	// harmless programs cannot reach a cluster.
	harmless = strings.Fields(`[ : base64 cat cd cut date echo exit false grep head ls mkdir printf rm set sleep sort tail test touch tr true wait wc`)
	// Kind matches a reference to Secrets, as kubectl and a step take it.
	Kind = regexp.MustCompile(`(?i)^secrets?(\.v1\.?)?(/|$)`)

	escapedOutside = regexp.MustCompile(`(?s)\\(?:\n|(.))`)
	escapedInside  = regexp.MustCompile("\\\\(?:\n|([\"$`\\\\]))")
	escapedInHere  = regexp.MustCompile("\\\\(?:\n|([$`\\\\]))")
)

// Read reads a program and its arguments.
func Read(command []string) Script {
	s := Script{variables: map[string]string{}}
	s.command(command)
	return s
}

func (s *Script) command(words []string) {
	if len(words) == 0 {
		return
	}
	program := path.Base(words[0])
	switch i := slices.IndexFunc(words, isScriptFlag); {
	case slices.Contains(harmless, program):
	case i > 0 && i+1 < len(words) && strings.HasSuffix(path.Base(words[i-1]), "sh"):
		s.Opaque = s.Opaque || i > 1
		for n, argument := range words[i+2 : min(len(words), i+12)] {
			s.variables[string(rune('0'+n))] = argument
		}
		s.script(words[i+1])
	default:
		// Whatever wraps kubectl, or stands for it, takes the same flags.
		s.Opaque, s.Kubectl = s.Opaque || program != "kubectl", true
		s.flags(words[1:])
	}
}

var scriptFlag = regexp.MustCompile(`^-[a-z]*c$`)

func isScriptFlag(word string) bool { return scriptFlag.MatchString(word) }

func (s *Script) flags(words []string) {
	ofSecret := slices.ContainsFunc(words, Kind.MatchString)
	s.Opaque = s.Opaque || ofSecret && !slices.Contains(words, "get") && !slices.Contains(words, "delete")
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		if strings.HasPrefix(word, "-p{") || strings.HasPrefix(word, "-p[") {
			flag, value = "-p", word[len("-p"):]
		} else if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		_, keyed, hasKey := strings.Cut(value, "=")
		if !hasKey {
			keyed = value
		}
		switch {
		case flag == "-f" || flag == "--filename" || flag == "-k" || flag == "--kustomize":
			s.Manifests, s.Opaque = append(s.Manifests, value), true
		case !ofSecret:
		case flag == "--from-literal":
			s.Values, s.Indirect = append(s.Values, keyed), s.Indirect || strings.Contains(keyed, Unknown+Unknown)
		case flag == "--docker-password":
			s.Values, s.Indirect = append(s.Values, value), s.Indirect || strings.Contains(value, Unknown+Unknown)
		case flag == "-p" || flag == "--patch":
			s.Patches, s.Indirect = append(s.Patches, value), s.Indirect || strings.Contains(value, Unknown+Unknown)
		case flag == "--from-file" || flag == "--from-env-file" || flag == "--key" || flag == "--patch-file":
			s.Files, s.Indirect = append(s.Files, keyed), true
		}
	}
}

func (s *Script) script(text string) {
	s.depth++
	defer func() { s.depth-- }()
	if len(text) > longestScript || s.depth > deepestScript {
		s.Opaque = true
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		// The shell refuses it too, and the step's failure quotes it.
		s.Opaque = true
		s.flags(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(text)))
		return
	}
	s.walk(file, false)
}

// walk is told whether what the commands print goes anywhere but to the step's log.
func (s *Script) walk(root syntax.Node, captured bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.BinaryCmd:
			s.walk(n.X, captured || n.Op == syntax.Pipe || n.Op == syntax.PipeAll)
			s.walk(n.Y, captured)
			return false
		case *syntax.CmdSubst:
			s.walkAll(n.Stmts)
			return false
		case *syntax.ProcSubst:
			s.walkAll(n.Stmts)
			return false
		case *syntax.Stmt:
			if !captured && slices.ContainsFunc(n.Redirs, toFile) {
				s.walk(n, true)
				return false
			}
		case *syntax.Assign:
			if n.Name != nil && n.Value != nil {
				s.variables[n.Name.Value] = s.text(n.Value.Parts, escapedOutside)
			}
		case *syntax.Redirect:
			if n.Hdoc != nil {
				s.feed(s.hereDocument(n))
			} else if n.Op == syntax.WordHdoc {
				s.feed(s.text(n.Word.Parts, escapedOutside))
			}
		case *syntax.CallExpr:
			s.call(n, captured)
		}
		return true
	})
}

func (s *Script) walkAll(captured []*syntax.Stmt) {
	for _, statement := range captured {
		s.walk(statement, true)
	}
}

func toFile(r *syntax.Redirect) bool { return r.Op == syntax.RdrOut || r.Op == syntax.AppOut }

func (s *Script) hereDocument(r *syntax.Redirect) string {
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return r.Hdoc.Lit()
	}
	return s.text(r.Hdoc.Parts, escapedInHere)
}

func (s *Script) call(n *syntax.CallExpr, captured bool) {
	words := make([]string, len(n.Args))
	for i, word := range n.Args {
		words[i] = s.text(word.Parts, escapedOutside)
	}
	s.command(words)
	switch {
	case !captured || len(words) < 2:
	case words[0] == "echo":
		s.feed(strings.Join(slices.DeleteFunc(words[1:], func(word string) bool { return word == "-n" || word == "-e" }), " "))
	case words[0] == "printf":
		text := strings.ReplaceAll(words[1], `\n`, "\n")
		for _, argument := range words[2:] {
			text = strings.Replace(text, "%s", argument, 1)
		}
		s.feed(text)
	}
}

func (s *Script) feed(text string) {
	if !strings.Contains(text, "kind") {
		s.Fed = append(s.Fed, text)
		return
	}
	s.Documents = append(s.Documents, text)
	if !strings.Contains(text, "apiVersion") {
		s.Fed = append(s.Fed, text)
	}
	s.Indirect = s.Indirect || strings.Contains(text, "Secret") && strings.Contains(text, Unknown+Unknown)
}

// text gives a word as the shell would. What the shell has to work out becomes Unknown, twice.
func (s *Script) text(parts []syntax.WordPart, escaped *regexp.Regexp) string {
	var text strings.Builder
	for _, part := range parts {
		piece := Unknown + Unknown
		switch p := part.(type) {
		case *syntax.Lit:
			piece = escaped.ReplaceAllString(p.Value, "$1")
		case *syntax.SglQuoted:
			piece = p.Value
		case *syntax.DblQuoted:
			piece = s.text(p.Parts, escapedInside)
		case *syntax.ParamExp:
			if p.Param != nil && s.variables[p.Param.Value] != "" {
				piece = s.variables[p.Param.Value]
			} else if p.Exp != nil && p.Exp.Word != nil {
				piece = s.text(p.Exp.Word.Parts, escaped)
			}
		}
		if text.WriteString(piece); text.Len() > longestScript {
			return Unknown + Unknown
		}
	}
	return text.String()
}
