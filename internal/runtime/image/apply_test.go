package image_test

import (
	"archive/tar"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/userns"
	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
)

func unpack(t *testing.T, layers ...layer) (image.Image, error) {
	return get(t, "db", image.Source{Archive: imagetest.Archive(t, imagetest.Image{Layers: layers})})
}

func TestLayersAreFlattened(t *testing.T) {
	lower := layer{{Name: "d/"}, {Name: "d/old", Body: "1"}, {Name: "d/sub/old", Body: "1"}}
	for name, c := range map[string]struct {
		layers []layer
		want   string
	}{
		"no layers":                 {nil, ""},
		"names in every spelling":   {[]layer{{{Name: "./"}, {Name: "./a"}, {Name: "/b"}, {Name: "c/../d"}}, {}}, "a= b= d="},
		"directories merge":         {[]layer{lower, {{Name: "d/"}, {Name: "d/old", Body: "2"}}}, "d/ d/old=2 d/sub/ d/sub/old=1"},
		"file over directory":       {[]layer{lower, {{Name: "d"}, {Name: "d/.wh.old"}}}, "d="},
		"directory over file":       {[]layer{{{Name: "d"}}, {{Name: "d/"}}}, "d/"},
		"directory back again":      {[]layer{{{Name: "d/s/a"}, {Name: "d"}, {Name: "d/"}, {Name: "d/s/b"}}}, "d/ d/s/ d/s/b="},
		"file over symlink":         {[]layer{{{Name: "a", Body: "1"}, {Name: "l", Symlink: "a"}}, {{Name: "l", Body: "2"}}}, "a=1 l=2"},
		"whiteouts":                 {[]layer{lower, {{Name: "d/.wh.sub"}, {Name: "d/.wh.absent"}, {Name: "absent/.wh.a"}}}, "d/ d/old=1"},
		"whiteout of a symlink":     {[]layer{{{Name: "d/a"}, {Name: "l", Symlink: "d"}}, {{Name: ".wh.l"}}}, "d/ d/a="},
		"whiteout spares its layer": {[]layer{lower, {{Name: "d/new"}, {Name: ".wh.d"}}}, "d/ d/new="},
		"opaque first":              {[]layer{lower, {{Name: "d/.wh..wh..opq"}, {Name: "d/new"}}}, "d/ d/new="},
		"opaque last":               {[]layer{lower, {{Name: "d/sub/new"}, {Name: "d/.wh..wh..opq"}}}, "d/ d/sub/ d/sub/new="},
		"opaque root":               {[]layer{lower, {{Name: "new"}, {Name: ".wh..wh..opq"}}}, "new="},
		"bookkeeping of aufs":       {[]layer{{{Name: ".wh..wh.plnk/"}, {Name: ".wh..wh.plnk/1"}, {Name: ".wh..wh.aufs"}}}, ""},
		"absolute symlink":          {[]layer{{{Name: "run/"}, {Name: "var/run", Symlink: "/run"}}, {{Name: "var/run/db/pid"}}}, "run/ run/db/ run/db/pid= var/ var/run->/run"},
		"relative symlink":          {[]layer{{{Name: "var/run", Symlink: "../run"}, {Name: "var/run/pid"}}}, "run/ run/pid= var/ var/run->../run"},
		"unfollowed symlink out":    {[]layer{{{Name: "l", Symlink: "../../x"}}}, "l->../../x"},
		"hard link outlives a file": {[]layer{{{Name: "a", Body: "1"}, {Name: "b", Hardlink: "a"}}, {{Name: ".wh.a"}}}, "b=1"},
		"hard link keeps its body":  {[]layer{{{Name: "a", Body: "1"}}, {{Name: "b", Hardlink: "/a"}}, {{Name: "a", Body: "2"}}}, "a=2 b=1"},
		"hard link to a symlink":    {[]layer{{{Name: "a", Symlink: "/x"}, {Name: "b", Hardlink: "a"}}}, "a->/x b->/x"},
		"devices go and pipes stay": {[]layer{{{Name: "c"}}, {{Name: "c", Type: tar.TypeChar}, {Name: "l", Hardlink: "c"}, {Name: "p", Type: tar.TypeFifo}}}, "p"},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t).Expect(strings.Join(tree(must(unpack(t, c.layers...)).Root), " ")).To(Equal(c.want))
		})
	}
}

func TestModesLinksTimesAndAttributesAreKeptWhateverTheUmask(t *testing.T) {
	g := isolate(t)
	defer syscall.Umask(syscall.Umask(0o077))
	then := time.Unix(1e9, 0)
	root := must(unpack(t, layer{
		{Name: "./", Mode: 0o700},
		{Name: "tmp/", Mode: 0o1777, ModTime: then},
		{Name: "bin/", Mode: 0o555, ModTime: then},
		{Name: "bin/su", Mode: 0o6755, ModTime: then, Xattrs: map[string]string{"user.kept": "1", "user.overlay.opaque": "y"}},
		{Name: "bin/same", Hardlink: "bin/su"},
		{Name: "link", Symlink: "bin/su", ModTime: then},
		{Name: "tmp/gone"},
	}, layer{{Name: "bin/later"}, {Name: "tmp/.wh.gone"}, {Name: "implied/file"}})).Root

	stat := func(name string) fs.FileInfo { return must(os.Lstat(filepath.Join(root, name))) }
	for name, mode := range map[string]fs.FileMode{
		"..": fs.ModeDir | 0o700, "../..": fs.ModeDir | 0o700, ".": fs.ModeDir | 0o755, "implied": fs.ModeDir | 0o755,
		"tmp": fs.ModeDir | fs.ModeSticky | 0o777, "bin": fs.ModeDir | 0o555, "bin/su": fs.ModeSetuid | fs.ModeSetgid | 0o755,
	} {
		g.Expect(stat(name).Mode()).To(Equal(mode), name)
	}
	for _, name := range []string{"tmp", "bin", "bin/su", "link"} {
		g.Expect(stat(name).ModTime()).To(BeTemporally("==", then), name)
	}
	g.Expect(os.SameFile(stat("bin/su"), stat("bin/same"))).To(BeTrue())
	if unix.Setxattr(root, "user.supported", []byte("1"), 0) == nil {
		names := make([]byte, 1024)
		g.Expect(string(names[:must(unix.Listxattr(filepath.Join(root, "bin/su"), names))])).
			To(And(ContainSubstring("user.kept"), Not(ContainSubstring("overlay"))))
	}
}

// owning fails unless a file has the given "uid:gid" within the namespace.
var owning = userns.NewTask("test-owner", func(args []string) error {
	var stat unix.Stat_t
	if err := unix.Lstat(args[0], &stat); err != nil {
		return err
	}
	if got := fmt.Sprintf("%d:%d", stat.Uid, stat.Gid); got != args[1] {
		return fmt.Errorf("%s belongs to %s, not %s", args[0], got, args[1])
	}
	return nil
})

func TestOwnersAreKeptIfMappedAndTheirFilesCanBeCountedAndPruned(t *testing.T) {
	g := isolate(t)
	const far = 1 << 30
	root := must(unpack(t, layer{
		{Name: "data/", Mode: 0o700, UID: 999, GID: 998},
		{Name: "data/secret", Body: "12345", Mode: 0o400, UID: 999, GID: 998},
		{Name: "data/again", Hardlink: "data/secret"},
		{Name: "link", Symlink: "far", UID: 999, GID: 998},
		{Name: "far", UID: far, GID: far},
	})).Root

	near, distant, key := "999:998", "0:0", "-owners"
	if userns.Mapped().Lack != nil {
		near, key = "0:0", "-rootonly"
	}
	if userns.Mapped().HasUser(far) {
		distant = fmt.Sprintf("%d:%d", far, far)
	}
	t.Logf("expecting %s and %s", near, distant)
	for name, owner := range map[string]string{".": "0:0", "data": near, "data/secret": near, "link": near, "far": distant} {
		g.Expect(owning.Run(t.Context(), nil, filepath.Join(root, name), owner)).To(Succeed())
	}
	g.Expect(filepath.Dir(root)).To(HaveSuffix(key))
	g.Expect(image.List()).To(ConsistOf(HaveField("Size", int64(5))))
	g.Expect(must(image.Prune(0)).Removed).To(HaveLen(1))
	g.Expect(inCache()).To(BeEmpty())
}

// canary makes a directory that a layer must not reach, and returns the way to it from a root that is being unpacked.
func canary(t *testing.T) (dir, fromRoot string) {
	dir = filepath.Join(os.Getenv("XDG_CACHE_HOME"), "canary")
	must(0, os.MkdirAll(dir, 0o755))
	must(0, os.WriteFile(filepath.Join(dir, "file"), []byte("safe"), 0o644))
	t.Cleanup(func() { NewWithT(t).Expect(tree(dir)).To(ConsistOf("file=safe")) })
	return dir, "../../../../../canary"
}

func TestAnUnsafeLayerIsRefused(t *testing.T) {
	for name, bad := range map[string]func(out string) layer{
		"name":                      func(out string) layer { return layer{{Name: out + "/file"}} },
		"absolute name":             func(out string) layer { return layer{{Name: "/" + out + "/file"}} },
		"hard link":                 func(out string) layer { return layer{{Name: "a", Hardlink: out + "/file"}} },
		"whiteout":                  func(out string) layer { return layer{{Name: out + "/.wh.file"}} },
		"whiteout of the parent":    func(string) layer { return layer{{Name: ".wh..."}} },
		"file through symlink":      func(string) layer { return layer{{Name: "out/file"}} },
		"hard link through symlink": func(string) layer { return layer{{Name: "a", Hardlink: "out/file"}} },
		"whiteout through symlink":  func(string) layer { return layer{{Name: "out/.wh.file"}} },
		"opaque through symlink":    func(string) layer { return layer{{Name: "out/.wh..wh..opq"}} },
		"symlink loop":              func(string) layer { return layer{{Name: "a", Symlink: "a"}, {Name: "a/b"}} },
		"symlink for the root":      func(out string) layer { return layer{{Name: ".", Symlink: out}} },
		"pipe for a directory":      func(string) layer { return layer{{Name: "p", Type: tar.TypeFifo}, {Name: "p/a"}} },
	} {
		t.Run(name, func(t *testing.T) {
			g := isolate(t)
			_, out := canary(t)
			_, err := unpack(t, layer{{Name: "out", Symlink: out}}, bad(out))
			golden(t, err, false)
			g.Expect(inCache()).To(BeEmpty())
		})
	}
}

func TestAnAbsoluteSymlinkLeadsIntoTheImageAndNotToTheHost(t *testing.T) {
	g := isolate(t)
	dir, _ := canary(t)
	root := must(unpack(t,
		layer{{Name: "d/sub/"}, {Name: "d", Symlink: dir}, {Name: "d/.wh.file"}, {Name: "d/.wh..wh..opq"}},
		layer{{Name: "d/file", Body: "inside"}},
	)).Root
	g.Expect(tree(filepath.Join(root, dir))).To(ConsistOf("file=inside"))
}
