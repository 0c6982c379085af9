// Package imagetest makes container images on the spot, for tests.
package imagetest

import (
	"archive/tar"
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/seatrial/seatrial/internal/runtime/image"
)

// File is an entry of a layer.
type File struct {
	// Name ends in a slash for a directory.
	Name string
	Body string
	// From is a file on the host, whose content is used in place of Body.
	From string
	// Mode is as for chmod. Zero means 0o755 for a directory or a file From the host, and otherwise 0o644.
	Mode     int64
	UID, GID int
	// Symlink or Hardlink makes the entry a link to that name.
	Symlink, Hardlink string
	// Type is a tar type flag, for what the other fields cannot say.
	Type    byte
	ModTime time.Time
	Xattrs  map[string]string
}

// Layer is a list of entries, in their order in the tar.
type Layer []File

// Image describes an image for linux and this architecture.
type Image struct {
	// Name may be empty if the image is alone in its archive or layout.
	Name   string
	Config image.Config
	Layers []Layer
}

// Tar returns the layer as a tar file.
func (l Layer) Tar(t testing.TB) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, f := range l {
		body := []byte(f.Body)
		if f.From != "" {
			var err error
			body, err = os.ReadFile(f.From)
			check(t, err)
		}
		check(t, w.WriteHeader(f.header(len(body))))
		_, err := w.Write(body)
		check(t, err)
	}
	check(t, w.Close())
	return out.Bytes()
}

func (f File) header(size int) *tar.Header {
	kind, mode := byte(tar.TypeReg), int64(0o644)
	switch {
	case f.Symlink != "":
		kind = tar.TypeSymlink
	case f.Hardlink != "":
		kind = tar.TypeLink
	case strings.HasSuffix(f.Name, "/"):
		kind, mode = tar.TypeDir, 0o755
	case f.From != "":
		mode = 0o755
	}
	records := map[string]string{}
	for key, value := range f.Xattrs {
		records["SCHILY.xattr."+key] = value
	}
	return &tar.Header{
		Typeflag: cmp.Or(f.Type, kind), Name: f.Name, Linkname: f.Symlink + f.Hardlink, Size: int64(size),
		Mode: cmp.Or(f.Mode, mode), Uid: f.UID, Gid: f.GID, ModTime: f.ModTime, PAXRecords: records,
	}
}

// Build returns the image in the form that go-containerregistry takes, as for a push.
func (i Image) Build(t testing.TB) v1.Image {
	t.Helper()
	c := i.Config
	built, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: c.Entrypoint, Cmd: c.Cmd, Env: c.Env, WorkingDir: c.WorkingDir, User: c.User, StopSignal: c.StopSignal},
	})
	check(t, err)
	for _, files := range i.Layers {
		content := files.Tar(t)
		layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader(content)), nil
		}, tarball.WithCompressedCaching)
		check(t, err)
		built, err = mutate.AppendLayers(built, layer)
		check(t, err)
	}
	return built
}

// Archive writes the images to a temporary file that `docker load` would take, and returns its path.
func Archive(t testing.TB, images ...Image) string {
	t.Helper()
	named := map[name.Reference]v1.Image{}
	for _, i := range images {
		ref, err := name.ParseReference(cmp.Or(i.Name, "registry.invalid/unnamed"))
		check(t, err)
		named[ref] = i.Build(t)
	}
	file := filepath.Join(t.TempDir(), "image.tar")
	check(t, tarball.MultiRefWriteToFile(file, named))
	return file
}

// Layout writes the images to a temporary OCI layout, and returns its path.
func Layout(t testing.TB, images ...Image) string {
	t.Helper()
	dir, err := layout.Write(t.TempDir(), empty.Index)
	check(t, err)
	for _, i := range images {
		var options []layout.Option
		if i.Name != "" {
			options = append(options, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": i.Name}))
		}
		check(t, dir.AppendImage(i.Build(t), options...))
	}
	return string(dir)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
