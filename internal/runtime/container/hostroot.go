package container

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/scenario"
)

// systemDirs are all that a container sees of the machine, besides its programs. It cannot write to them.
var systemDirs = []string{"/bin", "/etc", "/lib", "/lib32", "/lib64", "/nix", "/opt", "/sbin", "/usr"}

// programsDir holds what is the container's own of the machine's programs: a link to each, in bin.
const programsDir = "/.host"

// hostRoot is programs of the machine's, laid over its system.
type hostRoot struct {
	// programs are absolute.
	programs, entrypoint []string
}

func (r Runtime) hostRoot(mapping scenario.Image) (root, error) {
	h := hostRoot{entrypoint: mapping.Entrypoint}
	for _, program := range mapping.Host {
		path, err := proc.LookPath(program, "/", r.Path)
		if err != nil {
			return nil, mapping.Position.Errorf("image %s: %w", mapping.Name, err)
		}
		h.programs = append(h.programs, path)
	}
	if len(h.entrypoint) == 0 {
		h.entrypoint = []string{filepath.Base(h.programs[0])}
	}
	return h, nil
}

func (h hostRoot) assemble(scratch string, volumes []cri.Mount) (fileSystem, error) {
	g := &grafting{fileSystem: fileSystem{
		dir: filepath.Join(scratch, rootDir), accounts: "/", anonymous: true, programs: map[string]string{},
		config: image.Config{Entrypoint: h.entrypoint},
	}}
	for _, volume := range volumes {
		g.taken = append(g.taken, filepath.Clean("/"+volume.Path))
	}
	errs := []error{makeDir(g.dir, 0o755), makeDir(g.path("/run"), 0o755), makeDir(g.path(programsDir, "bin"), 0o755)}
	for _, dir := range []string{"/tmp", "/var/tmp"} {
		errs = append(errs, makeDir(g.path(dir), 0o777|os.ModeSticky))
	}
	errs = append(errs, g.link("/run", "/var/run"))
	for _, dir := range systemDirs {
		errs = append(errs, g.graft(dir))
	}
	for _, program := range h.programs {
		errs = append(errs, g.add(program))
	}
	if err := errors.Join(errs...); err != nil {
		return fileSystem{}, fmt.Errorf("lay the machine's programs over its system: %w", err)
	}
	g.config.Env = []string{"PATH=" + strings.Join(append(g.searched, programsDir+"/bin", defaultPath), ":")}
	return g.fileSystem, nil
}

// grafting puts parts of the machine's file system into a container's.
type grafting struct {
	fileSystem
	// taken are the paths of the volumes.
	taken []string
	// searched are the directories that go before the usual ones on PATH.
	searched []string
}

func (g *grafting) path(elements ...string) string {
	return filepath.Join(g.dir, filepath.Join(elements...))
}

func (g *grafting) link(target, name string) error {
	if err := makeDir(g.path(filepath.Dir(name)), 0o755); err != nil {
		return err
	}
	if err := os.Symlink(target, g.path(name)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func within(path, dir string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}

// graft shows a path at its own place. A directory with a volume inside it is shown
// entry by entry, since no mount point could be made in a read-only one.
func (g *grafting) graft(path string) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil || slices.Contains(g.taken, path):
		// What the machine lacks, or hides from us, would be of no use to the container either.
		return nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return g.link(target, path)
	case !info.IsDir() || !slices.ContainsFunc(g.taken, func(volume string) bool { return within(volume, path) }):
		g.binds = append(g.binds, cri.Mount{HostPath: path, Path: path, ReadOnly: true})
		return nil
	}
	entries, _ := os.ReadDir(path)
	errs := []error{makeDir(g.path(path), 0o755)}
	for _, entry := range entries {
		errs = append(errs, g.graft(filepath.Join(path, entry.Name())))
	}
	return errors.Join(errs...)
}

// add puts a program on the container's PATH, with the installation that it is part of.
func (g *grafting) add(program string) error {
	file, err := filepath.EvalSymlinks(program)
	if err != nil {
		return err
	}
	switch home := installationOf(file); {
	case slices.ContainsFunc(g.binds, func(m cri.Mount) bool { return m.Path == m.HostPath && within(file, m.Path) }):
	case slices.ContainsFunc(g.taken, func(volume string) bool { return within(home, volume) }) || within(home, "/dev"):
		// A volume would hide it.
		moved := filepath.Join(programsDir, strconv.Itoa(len(g.programs)), filepath.Base(home))
		g.binds, file = append(g.binds, cri.Mount{HostPath: home, Path: moved, ReadOnly: true}), moved+strings.TrimPrefix(file, home)
	default:
		err = g.graft(home)
	}
	name := filepath.Base(program)
	g.programs[name] = filepath.Join(programsDir, "bin", name)
	err = errors.Join(err, g.link(file, g.programs[name]))
	// Many a program finds the rest of its installation from the path by which it was started.
	if dir := filepath.Dir(file); filepath.Base(file) == name {
		if g.programs[name] = file; !slices.Contains(filepath.SplitList(defaultPath), dir) {
			g.searched = append(g.searched, dir)
		}
	}
	return err
}

// installationOf returns the directory above a program's bin, where its libraries
// are, or else the program's own. One that holds all manner of things is left out.
func installationOf(file string) string {
	dir := filepath.Dir(file)
	if name := filepath.Base(dir); name == "bin" || name == "sbin" {
		dir = filepath.Dir(dir)
	}
	if slices.Contains([]string{"/", "/tmp", os.Getenv("HOME")}, dir) {
		return file
	}
	return dir
}
