package process

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// view stands in for a mount namespace, which needs privileges that a host may
// not grant. A process finds its volumes because the paths that it is given are
// translated, or else under root.
type view struct {
	root   string
	mounts cri.Mounts
}

func absolute(path string) string { return filepath.Clean("/" + path) }

func newView(root string, mounts cri.Mounts) (view, error) {
	v := view{root: root, mounts: mounts.Normalised(absolute)}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return view{}, err
	}
	for _, mount := range v.mounts {
		// A link for a mount inside another would land in that other's volume.
		nested := slices.ContainsFunc(v.mounts, func(outer cri.Mount) bool { return strings.HasPrefix(mount.Path, outer.Path+"/") })
		if nested || mount.Path == "/" {
			continue
		}
		link := filepath.Join(root, mount.Path)
		err := os.MkdirAll(filepath.Dir(link), 0o755)
		if err == nil {
			err = os.Symlink(mount.HostPath, link)
		}
		if err != nil && !os.IsExist(err) {
			return view{}, fmt.Errorf("mount %s: %w", mount.Path, err)
		}
	}
	return v, nil
}

// directory makes a container's working directory.
func (v view) directory(path string) (string, error) {
	path = absolute(path)
	dir := v.translate(path)
	if dir == path {
		dir = filepath.Join(v.root, path)
	}
	return dir, os.MkdirAll(dir, 0o755)
}

// separators are what may stand beside a path in a flag, a list or a shell line.
const separators = " \t\n=:,;'\"`()<>|&"

// translate replaces each path in text that lies in a volume by its place on the host.
func (v view) translate(text string) string {
	var out strings.Builder
	for text != "" {
		end := strings.IndexAny(text, separators)
		if end < 0 {
			end = len(text)
		}
		out.WriteString(v.translateWord(text[:end]))
		next := min(end+1, len(text))
		out.WriteString(text[end:next])
		text = text[next:]
	}
	return out.String()
}

func (v view) translateWord(word string) string {
	// A variable that has been translated may be expanded into a command that is about to be.
	if strings.HasPrefix(word, v.root) || slices.ContainsFunc(v.mounts, func(m cri.Mount) bool { return strings.HasPrefix(word, m.HostPath) }) {
		return word
	}
	if mount, mounted := v.mounts.Find(word); mounted {
		// A volume at / does not take in the host's own paths.
		if rest, ok := strings.CutPrefix(word, mount.Path); ok && (rest == "" || rest[0] == '/') {
			return mount.HostPath + rest
		}
	}
	return word
}
