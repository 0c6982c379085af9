package watch

import (
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// stamp tells one version of a file from the next. It is zero for none.
type stamp struct {
	modified, size int64
	mode           fs.FileMode
	content        uint32
	// output says that a run may be what writes the file.
	output bool
}

// snapshot holds files by their absolute paths.
type snapshot map[string]stamp

// doubt has the files that were modified during a load count as changed, since it may have read them before that.
func (s snapshot) doubt(began time.Time) {
	for path, was := range s {
		if was.modified > began.UnixNano() && was.modified <= time.Now().UnixNano() {
			was.modified, was.content = 0, ^was.content
			s[path] = was
		}
	}
}

func (s snapshot) differences(other snapshot) (paths []string) {
	either := snapshot{}
	maps.Copy(either, s)
	maps.Copy(either, other)
	for path := range either {
		if s[path] != other[path] {
			paths = append(paths, path)
		}
	}
	return paths
}

// disk remembers the files that it has read.
type disk struct {
	out, workingDir string
	read            snapshot
}

func newDisk(out string) *disk {
	return &disk{out: yamlfile.Physical(out), workingDir: yamlfile.Physical("."), read: snapshot{}}
}

// view is one look at the disk.
type view struct {
	*disk
	selected map[selection]snapshot
	// dirs are those in which a change could alter what has been seen.
	dirs map[string]bool
}

func (d *disk) look() *view {
	return &view{disk: d, selected: map[selection]snapshot{}, dirs: map[string]bool{}}
}

func (v *view) snapshot(selections []selection) snapshot {
	all := snapshot{}
	for _, s := range selections {
		if v.selected[s] == nil {
			v.selected[s] = v.find(s)
		}
		for path, found := range v.selected[s] {
			if _, known := all[path]; !known || !found.output {
				all[path] = found
			}
		}
	}
	return all
}

func (v *view) find(s selection) snapshot {
	v.depend(filepath.Dir(s.path))
	files := snapshot{s.path: {output: s.output}}
	if info, err := os.Stat(s.path); err == nil {
		found := v.stampOf(s.path, info)
		found.output = s.output
		if files[s.path] = found; info.IsDir() && s.takes != nothing {
			v.list(s, s.path, files, map[string]bool{})
		}
	}
	return files
}

func (v *view) list(s selection, dir string, files snapshot, visited map[string]bool) {
	physical := yamlfile.Physical(dir)
	if visited[physical] || physical == v.out && dir != s.path {
		return
	}
	visited[physical] = true
	v.depend(physical)
	entries, _ := os.ReadDir(dir) // It is for whoever needs the files to say that they cannot be read.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Type().IsRegular() && !s.takes.accepts(entry.Name()) {
			continue
		}
		switch info, err := os.Stat(path); {
		case err != nil:
		case info.IsDir() && s.recursive && !scenario.PassedOver(path) && !holdsOthersWork(path):
			v.list(s, path, files, visited)
		case info.Mode().IsRegular() && s.takes.accepts(entry.Name()):
			files[path] = v.stampOf(path, info)
		}
	}
}

// holdsOthersWork is true of a Python environment, and of a directory that a compiler has marked as its cache.
func holdsOthersWork(dir string) bool {
	return exists(filepath.Join(dir, "pyvenv.cfg")) || exists(filepath.Join(dir, "CACHEDIR.TAG")) || filepath.Base(dir) == "__pycache__"
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (v *view) stampOf(path string, info fs.FileInfo) stamp {
	if link, err := os.Lstat(path); err == nil && link.Mode().Type() == fs.ModeSymlink {
		v.depend(filepath.Dir(yamlfile.Physical(path)))
	}
	if !info.Mode().IsRegular() {
		return stamp{mode: info.Mode()}
	}
	found := stamp{modified: info.ModTime().UnixNano(), size: info.Size(), mode: info.Mode(), content: v.read[path].content}
	// The clock of a file system ticks too slowly to tell two quick writes apart.
	if found != v.read[path] || time.Since(info.ModTime()).Abs() < patience {
		found.content = checksum(path)
		v.read[path] = found
	}
	return found
}

// checksum is of as much as can be read.
func checksum(path string) uint32 {
	hash := crc32.NewIEEE()
	if file, err := os.Open(path); err == nil {
		_, _ = io.Copy(hash, file)
		file.Close()
	}
	return hash.Sum32()
}

// depend notes a directory, or the nearest above it that exists. Those above that count
// as far up as the working directory, since one of them may be replaced whole.
func (v *view) depend(dir string) {
	for dir = yamlfile.Physical(dir); !v.dirs[dir]; dir = filepath.Dir(dir) {
		if !exists(dir) && dir != filepath.Dir(dir) {
			continue
		}
		if v.dirs[dir] = true; !strings.HasPrefix(dir, v.workingDir+string(filepath.Separator)) {
			return
		}
	}
}
