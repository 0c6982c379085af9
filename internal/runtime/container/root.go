package container

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/image"
)

// root is what a container's file system is made of.
type root interface {
	// assemble prepares it in a container's scratch directory, with room for the volumes.
	assemble(scratch string, volumes []cri.Mount) (fileSystem, error)
}

// fileSystem is a container's root, ready for crun.
type fileSystem struct {
	dir    string
	config image.Config
	// anonymous is set if no image says whom it runs as.
	anonymous bool
	// accounts is the directory whose etc/passwd and etc/group the container has.
	accounts string
	// before are mounted before crun starts, and binds by crun, under the volumes.
	before []network.Mount
	binds  []cri.Mount
	// programs gives, by name, the paths of the machine's programs that stand for the image's.
	programs map[string]string
}

// rootDir is where in a container's scratch directory its root is.
const rootDir = "root"

// imageRoot is an unpacked image.
type imageRoot struct{ image.Image }

var optionEscapes = strings.NewReplacer(`\`, `\\`, ",", `\,`, ":", `\:`)

func (i imageRoot) assemble(scratch string, _ []cri.Mount) (fileSystem, error) {
	dir, upper, work := filepath.Join(scratch, rootDir), filepath.Join(scratch, "upper"), filepath.Join(scratch, "work")
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr", optionEscapes.Replace(i.Root), optionEscapes.Replace(upper), optionEscapes.Replace(work))
	return fileSystem{
		dir: dir, config: i.Config, accounts: i.Root, anonymous: i.Digest == "",
		before: []network.Mount{{Source: "overlay", Target: dir, Type: "overlay", Options: options}},
	}, errors.Join(makeDir(dir, 0o755), makeDir(upper, 0o755), makeDir(work, 0o700))
}

// makeDir makes a directory and those above it whatever the umask, as a container may run as any user.
func makeDir(path string, mode os.FileMode) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		if err := makeDir(filepath.Dir(path), 0o755); err != nil {
			return err
		}
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return os.Chmod(path, mode)
}
