package scaffold

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
)

// build says that a main package becomes a program of some name.
type build struct{ program, main string }

// stage is a stage of a Dockerfile that says what to run.
type stage struct {
	entrypoint, cmd []string
	env             map[string]string
}

// readBuilds reads how the project makes its programs and images.
func (p *project) readBuilds() {
	files := slices.DeleteFunc(slices.Clone(p.files), func(name string) bool { return rank(name) == auxiliary })
	// A plain Dockerfile near the root comes before those for debugging and the like.
	firstBy(files, func(name string) []int { return []int{len(name)} })
	for _, name := range files {
		switch base := strings.ToLower(path.Base(name)); {
		case strings.Contains(base, "dockerfile") || strings.Contains(base, "containerfile"):
			p.readGoBuilds(name)
			p.readStages(name)
		case base == "makefile" || strings.HasSuffix(base, ".mk"):
			p.readGoBuilds(name)
		case strings.HasPrefix(strings.TrimPrefix(base, "."), "goreleaser.") || base == ".ko.yaml":
			for _, b := range itemsOf(p.document(name), "builds") {
				p.addBuild(cmp.Or(b.GetText("binary"), b.GetText("id")), path.Join(path.Dir(name), b.GetText("dir"), b.GetText("main")))
			}
		}
	}
}

var continuation = regexp.MustCompile(`\\[ \t]*\n(\s*#.*\n)*`)

// lines joins those that a backslash continues.
func (p *project) lines(name string) []string {
	return strings.Split(continuation.ReplaceAllString(p.text(name), " "), "\n")
}

var goBuild = regexp.MustCompile(`(?i)\bgo[)}]? build [^;&|]*`)

func (p *project) readGoBuilds(name string) {
	for _, line := range p.lines(name) {
		for _, command := range goBuild.FindAllString(line, -1) {
			words := strings.Fields(strings.NewReplacer(`"`, "", "'", "", "-o=", "-o ").Replace(command))
			if at := slices.Index(words, "-o"); at >= 0 && at+1 < len(words) {
				target := words[len(words)-1]
				if at+2 == len(words) {
					target = "."
				}
				p.addBuild(words[at+1], target)
			}
		}
	}
}

// addBuild takes a package as `go build` does: by directory, file or import path.
func (p *project) addBuild(output, target string) {
	if strings.HasSuffix(target, ".go") {
		target = path.Dir(target)
	}
	p.builds = append(p.builds, build{path.Base(output), p.packageDir(target)})
}

func (p *project) packageDir(target string) string {
	if rest, imported := strings.CutPrefix(target, p.module()); imported && p.module() != "" {
		target = "./" + rest
	}
	return path.Clean(target)
}

func (p *project) readStages(name string) {
	current := stage{env: map[string]string{}}
	for _, line := range append(p.lines(name), "FROM") {
		instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch strings.ToUpper(instruction) {
		case "FROM":
			if len(current.entrypoint)+len(current.cmd) > 0 {
				p.stages = append(p.stages, current)
			}
			current = stage{env: map[string]string{}}
		case "ENTRYPOINT":
			current.entrypoint = commandWords(rest)
		case "CMD":
			current.cmd = commandWords(rest)
		case "ENV":
			current.setEnv(strings.TrimSpace(rest))
		}
	}
}

// commandWords reads the exec form or the shell form.
func commandWords(text string) (words []string) {
	if json.Unmarshal([]byte(text), &words) != nil {
		words = strings.Fields(strings.TrimPrefix(strings.TrimSpace(text), "exec "))
	}
	return words
}

var (
	assignment = regexp.MustCompile(`([^\s=]+)=("[^"]*"|'[^']*'|\S*)`)
	// ofTheImage matches the variables that would mislead a process of the host's.
	ofTheImage = regexp.MustCompile(`^(PATH|HOME|USER|TMPDIR|KUBECONFIG|LD_\w+|GO[A-Z0-9]+|CGO_\w+)$`)
)

func (s *stage) setEnv(text string) {
	pairs := assignment.FindAllStringSubmatch(text, -1)
	if name, value, _ := strings.Cut(text, " "); !strings.Contains(name, "=") {
		pairs = [][]string{{text, name, strings.TrimSpace(value)}}
	}
	for _, pair := range pairs {
		// What a build argument holds is not in the project.
		if pair[1] != "" && !ofTheImage.MatchString(pair[1]) && !strings.Contains(pair[2], "$") {
			s.env[pair[1]] = strings.Trim(pair[2], `"'`)
		}
	}
}

// program is the base name of what the stage runs.
func (s stage) program() string { return path.Base(slices.Concat(s.entrypoint, s.cmd)[0]) }
