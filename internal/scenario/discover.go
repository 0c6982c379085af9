package scenario

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/host/outdir"
	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// discovered is a file to load.
type discovered struct {
	path string
	// named is true if the user named the file itself, which must then be ours.
	named bool
}

// discover lists the files under root, each once, in the order of their names. It
// leaves out what Seatrial wrote in an output directory, but not what else is there.
func (l *loader) discover(root string) []discovered {
	var files []discovered
	visited, findings := set{}, set{}
	var visit func(path string, named bool)
	visit = func(path string, named bool) {
		info, err := os.Stat(path)
		switch id := yamlfile.Physical(path); {
		case err != nil && (named || yamlfile.HasExtension(path)):
			l.errs = append(l.errs, yamlfile.FileError(path, err))
		case err != nil || visited[id]:
		case info.IsDir() && (named || !PassedOver(path)):
			visited[id] = true
			for _, finding := range outdir.Findings(path) {
				findings[finding] = true
			}
			entries, err := os.ReadDir(path)
			if err != nil {
				l.errs = append(l.errs, yamlfile.FileError(path, err))
			}
			// A link to the findings names them, so it may lead here again.
			again := false
			for _, entry := range entries {
				child := filepath.Join(path, entry.Name())
				if findings[child] {
					again = true
				} else {
					visit(child, false)
				}
			}
			visited[id] = !again
		case named || info.Mode().IsRegular() && yamlfile.HasExtension(path) && !outdir.IsReport(path):
			visited[id] = true
			files = append(files, discovered{path, named})
		}
	}
	visit(root, true)
	// Whoever names an output directory that holds nothing else means its findings.
	if len(files) == 0 {
		for _, finding := range outdir.Findings(root) {
			files = append(files, discovered{path: finding})
		}
	}
	return files
}

// PassedOver reports a directory that is not searched unless it is named: one
// that is hidden, holds others' code, or has the name of the default for --out.
func PassedOver(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"vendor", "node_modules", "seatrial-out"}, name)
}

var (
	mentionsUs = regexp.MustCompile(`(?i)seatrial|scenario|steps|setup`)
	ourKind    = regexp.MustCompile(`(?im)(^|[{,])\s*"?kind"?\s*:\s*["']?(scenario|setup)\b`)
	ourGroup   = regexp.MustCompile(`seatrial\.dev/`)
	topSteps   = regexp.MustCompile(`(?m)^steps\s*:`)
)

// seemsOurs judges a file that does not parse, such as a Helm template or a
// scenario with a slip in it.
func seemsOurs(text string) bool {
	group, kind, steps := ourGroup.MatchString(text), ourKind.MatchString(text), topSteps.MatchString(text)
	return group && kind || group && steps || kind && steps
}

// plainlyOurs reports a document that is meant as a Scenario or a Setup, whatever
// is wrong with its header. Kubernetes objects may share our API group.
func plainlyOurs(n *yamlfile.Node) bool {
	version, kind := headerValue(n, "apiVersion"), headerValue(n, "kind")
	group, _, _ := strings.Cut(version, "/")
	_, nearGroup := phrase.Nearest(group, []string{"seatrial.dev", "seatrial"})
	_, nearKind := phrase.Nearest(kind, []string{kindScenario, kindSetup})
	isObject := n.Get("metadata") != nil || n.Get("spec") != nil
	hasVerbs := slices.ContainsFunc(asList(n.Get("steps")), func(step *yamlfile.Node) bool {
		// Many CI systems have steps that `run`.
		return slices.ContainsFunc(step.Fields, func(f yamlfile.Field) bool { return isVerb(f.Key.Text) && f.Key.Text != "run" })
	})
	switch {
	case nearGroup:
		return nearKind || !isObject && (n.Get("steps") != nil || n.Get("controllers") != nil)
	case isObject:
		return false
	case strings.Contains(group, "."):
		return nearKind && hasVerbs
	}
	return nearKind && (version == "" || n.Get("steps") != nil) || hasVerbs
}

// headerValue finds a header's value even under a mistyped key.
func headerValue(n *yamlfile.Node, name string) string {
	if n.Get(name) != nil {
		return n.GetText(name)
	}
	for _, f := range n.Fields {
		if _, near := phrase.Nearest(f.Key.Text, []string{name}); near {
			return f.Value.Text
		}
	}
	return ""
}

// checkHeader reports what is wrong with a document's header, and whether the
// rest is worth reading as a Scenario or Setup.
func (r *reader) checkHeader(n *yamlfile.Node) bool {
	if n.Kind != yamlfile.Map {
		r.report(n.Position.Errorf("want a scenario, which begins with `apiVersion: %s` and `kind: %s`; got %s", apiVersion, kindScenario, n.Describe()))
		return false
	}
	if !plainlyOurs(n) && n.GetText("kind") != "" && n.GetText("kind") != kindScenario && n.GetText("kind") != kindSetup {
		r.report(n.Position.Errorf("this is a %s, not a %s or a %s; a scenario applies manifests with `apply`", n.GetText("kind"), kindScenario, kindSetup))
		return false
	}
	at := func(key string) source.Position {
		if value := n.Get(key); value != nil {
			return value.Position
		}
		return n.Position
	}
	// A mistyped key is reported with the other unknown ones.
	switch version := headerValue(n, "apiVersion"); version {
	case apiVersion:
	case "":
		r.report(at("apiVersion").Errorf("the header lacks `apiVersion: %s`", apiVersion))
	default:
		r.report(at("apiVersion").Errorf("apiVersion: want %s, got %q", apiVersion, version))
	}
	switch kind := headerValue(n, "kind"); kind {
	case kindScenario, kindSetup:
	case "":
		r.report(at("kind").Errorf("the header lacks `kind: %s` or `kind: %s`", kindScenario, kindSetup))
	default:
		r.report(at("kind").Errorf("kind: unknown value %q%s", kind, suggest(kind, []string{kindScenario, kindSetup})))
	}
	return plainlyOurs(n)
}

func isSetup(n *yamlfile.Node) bool {
	name, near := phrase.Nearest(headerValue(n, "kind"), []string{kindScenario, kindSetup})
	return near && name == kindSetup
}
