package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/launcher"
)

const compiled filter = ".go .s .c .h .cc .cpp .syso"

// goPackage is a controller's `go`, and its working directory.
type goPackage struct{ path, dir string }

// sources are the files that go into a program and that its user may edit: those of its own modules.
type sources struct {
	selections []selection
	// listed is how they were when the selections were made.
	listed snapshot
}

// listedPackage is what `go list` says of one.
type listedPackage struct {
	Dir        string
	Standard   bool
	EmbedFiles []string
	Incomplete bool
	Module     *struct {
		Main    bool
		GoMod   string
		Replace *struct{ Version string }
	}
}

func (w *Watcher) sourcesOf(ctx context.Context, v *view, p goPackage) *sources {
	if w.sources[p] == nil {
		selections := selectSources(ctx, p)
		w.sources[p] = &sources{selections: selections, listed: v.snapshot(selections)}
	}
	return w.sources[p]
}

func selectSources(ctx context.Context, p goPackage) (all []selection) {
	dir, pattern := launcher.GoTarget(p.path, p.dir)
	// If the go command fails, so will the build, which then says why.
	ask := func(args ...string) []byte {
		command := exec.CommandContext(ctx, "go", args...)
		command.Dir, command.Env = dir, append(os.Environ(), "PWD="+dir)
		output, _ := command.Output()
		return output
	}
	selectModule := func(file string) {
		for _, name := range []string{filepath.Base(file), "go.sum", "vendor/modules.txt"} {
			all = append(all, selection{path: filepath.Join(filepath.Dir(file), name)})
		}
	}
	root := dir
	for file := range strings.Lines(string(ask("env", "GOMOD", "GOWORK"))) {
		if file = strings.TrimSpace(file); filepath.IsAbs(file) && file != os.DevNull {
			root = filepath.Dir(file)
			selectModule(file)
		}
	}

	complete := false
	for list := json.NewDecoder(bytes.NewReader(ask("list", "-e", "-deps", "-json=Dir,Standard,EmbedFiles,Incomplete,Module", pattern))); ; {
		var listed listedPackage
		if list.Decode(&listed) != nil {
			break
		}
		// The main package comes last, and is incomplete if any other is.
		complete = !listed.Incomplete
		module := listed.Module
		if listed.Standard || listed.Dir == "" || module != nil && !module.Main && (module.Replace == nil || module.Replace.Version != "") {
			continue
		}
		all = append(all, selection{path: listed.Dir, takes: compiled})
		if module != nil && module.GoMod != "" {
			selectModule(module.GoMod)
		}
		for _, name := range listed.EmbedFiles {
			path := filepath.Join(listed.Dir, name)
			if all = append(all, selection{path: path}); filepath.Dir(path) != listed.Dir {
				all = append(all, selection{path: filepath.Dir(path), takes: everything})
			}
		}
	}
	if !complete {
		// What it lacks may be written anywhere.
		all = append(all, selection{path: root, takes: compiled, recursive: true})
	}
	return all
}
