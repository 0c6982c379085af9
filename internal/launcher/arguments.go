package launcher

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"mvdan.cc/sh/v3/shell"

	"github.com/seatrial/seatrial/internal/runtime/projection"
	"github.com/seatrial/seatrial/internal/scenario"
)

var (
	shells = []string{"sh", "bash", "ash", "dash"}
	// initPrograms start the program that follows their own options.
	initPrograms = []string{"tini", "tini-static", "dumb-init", "catatonit"}
)

// argumentsOf gives what a container passes to the program that a controller runs in its place.
// lost says that they are in a script which does more than start the program, and that the scenario gives none.
func argumentsOf(container *corev1.Container, spec scenario.Controller, env projection.Environment) (passed []string, lost bool) {
	command, args := env.ExpandAll(container.Command), env.ExpandAll(container.Args)
	if len(command) == 0 {
		return args, false
	}
	line := slices.Concat(command, args)
	if at := slices.IndexFunc(line[1:], isOperand); at >= 0 && slices.Contains(initPrograms, path.Base(line[0])) {
		line = line[1+at:]
	}
	switch isScript := slices.Contains(shells, path.Base(line[0])); {
	case isScript && (len(spec.Command) > 1 || len(spec.Subcommand)+len(spec.Args) > 0):
		return nil, false
	case isScript:
		words := soleCommand(line[1:], env)
		return words[min(1, len(words)):], len(words) == 0
	case len(spec.Command) > 1:
		// Both commands may name a script to interpret.
		return line[max(1, len(line)-len(args)):], false
	}
	return line[1:], false
}

func isOperand(word string) bool { return !strings.HasPrefix(word, "-") }

// soleCommand gives the words of the script in a shell's arguments, if that is one plain command.
func soleCommand(args []string, env projection.Environment) []string {
	if len(args) < 2 || slices.IndexFunc(args, isOperand) != len(args)-1 || !strings.HasSuffix(args[len(args)-2], "c") {
		return nil
	}
	script := strings.TrimSpace(strings.ReplaceAll(args[len(args)-1], "\\\n", ""))
	// To Fields, an operator, a redirection or a substitution is an error.
	words, err := shell.Fields(strings.TrimPrefix(script, "exec "), func(name string) string { return env[name] })
	if err != nil || len(words) == 0 || strings.Contains(words[0], "=") || strings.Contains(script, "\n") {
		return nil
	}
	return words
}

// relocate points the paths in an argument or a variable at the replica's volumes, where those cannot be mounted.
func (r *replica) relocate(text string) string {
	if r.box != nil {
		return text
	}
	dirs, view := map[string]string{}, r.view.Load()
	for _, mount := range r.workload.container.VolumeMounts {
		if view.volumes[mount.Name] != nil {
			dirs[path.Clean(mount.MountPath)] = filepath.Join(r.volumeDir(mount.Name), filepath.Join("/", mount.SubPath))
		}
	}
	return movePaths(text, dirs)
}

var absolutePath = regexp.MustCompile(`(^|[=,])/[^=,]*`)

// movePaths rewrites each absolute path in text that is, or is below, one of the keys of dirs.
func movePaths(text string, dirs map[string]string) string {
	return absolutePath.ReplaceAllStringFunc(text, func(match string) string {
		at := strings.Index(match, "/")
		written := path.Clean(match[at:])
		for mounted := written; mounted != "/"; mounted = path.Dir(mounted) {
			if dir, ok := dirs[mounted]; ok {
				return match[:at] + dir + strings.TrimPrefix(written, mounted)
			}
		}
		return match
	})
}
