package container

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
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

func (r Runtime) hostRoot(ctx context.Context, mapping scenario.Image) (root, error) {
	h := hostRoot{entrypoint: mapping.Entrypoint}
	for _, program := range mapping.Host {
		path, err := proc.LookPath(program, "/", r.Path)
		if err != nil && program == string(tools.MySQLD) {
			path, err = tools.Find(ctx, tools.MySQLD, r.Engine.tools)
		}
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
	b := &hostRootBuilder{fileSystem: fileSystem{
		dir: filepath.Join(scratch, rootDir), accounts: "/", anonymous: true, programs: map[string]string{},
		config: image.Config{Entrypoint: h.entrypoint},
	}}
	for _, volume := range volumes {
		b.taken = append(b.taken, filepath.Clean("/"+volume.Path))
	}
	errs := []error{makeDir(b.dir, 0o755), makeDir(b.path("/run"), 0o755), makeDir(b.path(programsDir, "bin"), 0o755)}
	for _, dir := range []string{"/tmp", "/var/tmp"} {
		errs = append(errs, makeDir(b.path(dir), 0o777|os.ModeSticky))
	}
	errs = append(errs, b.link("/run", "/var/run"))
	for _, dir := range systemDirs {
		errs = append(errs, b.expose(dir))
	}
	for _, program := range h.programs {
		errs = append(errs, b.add(program))
	}
	if err := errors.Join(errs...); err != nil {
		return fileSystem{}, fmt.Errorf("lay the machine's programs over its system: %w", err)
	}
	b.config.Env = []string{"PATH=" + strings.Join(append(b.searched, programsDir+"/bin", defaultPath), ":")}
	return b.fileSystem, nil
}

// hostRootBuilder puts parts of the machine's file system into a container's.
type hostRootBuilder struct {
	fileSystem
	// taken are the paths of the volumes.
	taken []string
	// searched are the directories that go before the usual ones on PATH.
	searched []string
}

func (b *hostRootBuilder) path(elements ...string) string {
	return filepath.Join(b.dir, filepath.Join(elements...))
}

func (b *hostRootBuilder) link(target, name string) error {
	if err := makeDir(b.path(filepath.Dir(name)), 0o755); err != nil {
		return err
	}
	if err := os.Symlink(target, b.path(name)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func within(path, dir string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}

// expose shows a path at its own place. A directory with a volume inside it is shown
// entry by entry, since no mount point could be made in a read-only one.
func (b *hostRootBuilder) expose(path string) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil || slices.Contains(b.taken, path):
		// What the machine lacks, or hides from us, would be of no use to the container either.
		return nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return b.link(target, path)
	case !info.IsDir() || !slices.ContainsFunc(b.taken, func(volume string) bool { return within(volume, path) }):
		b.binds = append(b.binds, cri.Mount{HostPath: path, Path: path, ReadOnly: true})
		return nil
	}
	entries, _ := os.ReadDir(path)
	errs := []error{makeDir(b.path(path), 0o755)}
	for _, entry := range entries {
		errs = append(errs, b.expose(filepath.Join(path, entry.Name())))
	}
	return errors.Join(errs...)
}

// add puts a program on the container's PATH, with the installation that it is part of.
func (b *hostRootBuilder) add(program string) error {
	file, err := filepath.EvalSymlinks(program)
	if err != nil {
		return err
	}
	switch home := installationOf(file); {
	case slices.ContainsFunc(b.binds, func(m cri.Mount) bool { return m.Path == m.HostPath && within(file, m.Path) }):
	case slices.ContainsFunc(b.taken, func(volume string) bool { return within(home, volume) }) || within(home, "/dev"):
		// A volume would hide it.
		moved := filepath.Join(programsDir, strconv.Itoa(len(b.programs)), filepath.Base(home))
		b.binds, file = append(b.binds, cri.Mount{HostPath: home, Path: moved, ReadOnly: true}), moved+strings.TrimPrefix(file, home)
	default:
		err = b.expose(home)
	}
	name := filepath.Base(program)
	b.programs[name] = filepath.Join(programsDir, "bin", name)
	err = errors.Join(err, b.link(file, b.programs[name]))
	// Many a program finds the rest of its installation from the path by which it was started.
	if dir := filepath.Dir(file); filepath.Base(file) == name {
		if b.programs[name] = file; !slices.Contains(filepath.SplitList(defaultPath), dir) {
			b.searched = append(b.searched, dir)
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
