package image

import (
	"archive/tar"
	"math"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/userns"
)

// setAttributes gives a file what its header says. onHost is its whole path, for the
// calls that os.Root lacks. The owner comes first, since a change of owner clears the
// set-user-ID bit and the capabilities.
func setAttributes(parent *os.Root, base, onHost string, header *tar.Header) error {
	ids := userns.Mapped()
	if err := parent.Lchown(base, mappedOrRoot(header.Uid, ids.HasUser), mappedOrRoot(header.Gid, ids.HasGroup)); err != nil {
		return err
	}
	if header.Typeflag != tar.TypeSymlink {
		if err := parent.Chmod(base, header.FileInfo().Mode()); err != nil {
			return err
		}
	}
	for key, value := range header.PAXRecords {
		if name, ok := strings.CutPrefix(key, "SCHILY.xattr."); ok && keepsAttribute(name) {
			// Not every file system has them, and few programs need them.
			_ = unix.Lsetxattr(onHost, name, []byte(value), 0)
		}
	}
	return setTime(onHost, header.ModTime)
}

func mappedOrRoot(id int, mapped func(uint32) bool) int {
	if id < 0 || int64(id) >= math.MaxUint32 || !mapped(uint32(id)) {
		return 0
	}
	return id
}

// keepsAttribute leaves out what would steer the overlay, or speak to the host's security modules.
func keepsAttribute(name string) bool {
	return name == "security.capability" || strings.HasPrefix(name, "user.") && !strings.HasPrefix(name, "user.overlay.")
}

// setTime does not follow a symlink.
func setTime(onHost string, modified time.Time) error {
	at, err := unix.TimeToTimespec(modified)
	if err != nil {
		return err
	}
	return os.NewSyscallError("utimensat", unix.UtimesNanoAt(unix.AT_FDCWD, onHost, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW))
}
