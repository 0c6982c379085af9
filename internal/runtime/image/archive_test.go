package image_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/klauspost/compress/zstd"
	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
)

func gzipped(plain []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write(plain))
	must(0, w.Close())
	return out.Bytes()
}

func archiveOf(t *testing.T, content []byte) image.Source {
	path := filepath.Join(t.TempDir(), "image.tar")
	must(0, os.WriteFile(path, content, 0o644))
	return image.Source{Archive: path}
}

func filesIn(dir string) (files layer) {
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, file{Name: "." + strings.TrimPrefix(path, dir), From: path})
		}
		return err
	}))
	return files
}

// savedFiles are the manifest and the config that Docker writes for layers of these names and plain contents.
func savedFiles(names []string, contents ...[]byte) layer {
	var config v1.ConfigFile
	for _, content := range contents {
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, must(v1.NewHash(fmt.Sprintf("sha256:%x", sha256.Sum256(content)))))
	}
	text := must(json.Marshal(config))
	name := fmt.Sprintf("%x.json", sha256.Sum256(text))
	return layer{{Name: name, Body: string(text)}, {Name: "manifest.json", Body: string(must(json.Marshal(tarball.Manifest{{Config: name, Layers: names}})))}}
}

// forPlatforms is an index whose images say their architectures.
func forPlatforms(t *testing.T, architectures ...string) v1.ImageIndex {
	var index v1.ImageIndex = empty.Index
	for _, a := range architectures {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: saying("", a).Build(t), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: a}},
		})
	}
	return index
}

func TestEveryFormOfAnImageGivesItsFilesConfigAndDigest(t *testing.T) {
	want := saying("registry.invalid/db:1", "hello")
	want.Config = image.Config{Entrypoint: []string{"db"}, Cmd: []string{"serve"}, Env: []string{"A=1"}, WorkingDir: "/data", User: "999", StopSignal: "SIGINT"}
	built := want.Build(t)
	archive, dir := imagetest.Archive(t, want), imagetest.Layout(t, want)
	blob := func(h v1.Hash) string { return "blobs/sha256/" + h.Hex }
	manifest := tarball.Manifest{{Config: blob(must(built.ConfigName())), Layers: []string{blob(must(must(built.Layers())[0].Digest()))}}}
	for name, from := range map[string]image.Source{
		"archive":           {Archive: archive},
		"gzipped archive":   archiveOf(t, gzipped(must(os.ReadFile(archive)))),
		"layout":            {Layout: dir},
		"tar of a layout":   archiveOf(t, filesIn(dir).Tar(t)),
		"OCI-style archive": archiveOf(t, append(filesIn(dir), file{Name: "manifest.json", Body: string(must(json.Marshal(manifest)))}).Tar(t)),
	} {
		t.Run(name, func(t *testing.T) {
			g := isolate(t)
			got, err := get(t, "registry.invalid/another-name", from)
			g.Expect(said(got, err)).To(Equal("hello"))
			g.Expect(got.Config).To(Equal(want.Config))
			g.Expect(got.Digest).To(Equal(must(built.ConfigName()).String()))
			g.Expect(inCache()).To(HaveLen(1))
		})
	}
}

func TestAnArchivesLayersMayBeLinksAndDifferInCompression(t *testing.T) {
	g := isolate(t)
	a, b, c := layer{{Name: "a"}}.Tar(t), layer{{Name: ".wh.a"}, {Name: "b"}}.Tar(t), layer{{Name: "c"}}.Tar(t)
	from := archiveOf(t, append(savedFiles([]string{"1/layer.tar", "2/layer.tar", "3/layer.tar", "4/layer.tar"}, a, b, c, a),
		file{Name: "1/layer.tar", Body: string(a)},
		file{Name: "2/layer.tar", Body: string(gzipped(b))},
		file{Name: "3/layer.tar", Body: string(must(zstd.NewWriter(nil)).EncodeAll(c, nil))},
		file{Name: "4/layer.tar", Symlink: "../1/layer.tar"},
	).Tar(t))
	g.Expect(tree(must(get(t, "db", from)).Root)).To(ConsistOf("a=", "b=", "c="))
}

func TestOneOfSeveralImagesIsChosenByName(t *testing.T) {
	images := []imagetest.Image{saying("registry.invalid/db:1", "one"), saying("registry.invalid/db:latest", "latest")}
	for name, from := range map[string]image.Source{"archive": {Archive: imagetest.Archive(t, images...)}, "layout": {Layout: imagetest.Layout(t, images...)}} {
		t.Run(name, func(t *testing.T) {
			g := isolate(t)
			g.Expect(said(get(t, "registry.invalid/db:1", from))).To(Equal("one"))
			g.Expect(said(get(t, "registry.invalid/db", from))).To(Equal("latest"))
			_, err := get(t, "registry.invalid/other:1", from)
			golden(t, err, true)
		})
	}
}

func TestALayoutsImageIsChosenByTagOrDigestAndThenByPlatform(t *testing.T) {
	g := isolate(t)
	one := saying("1", "one")
	from := image.Source{Layout: imagetest.Layout(t, one)}
	nested := mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: forPlatforms(t, "vax", runtime.GOARCH)})
	must(0, layout.Path(from.Layout).AppendIndex(nested, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": "2"})))
	g.Expect(said(get(t, "registry.invalid/db:1", from))).To(Equal("one"))
	g.Expect(said(get(t, "registry.invalid/db@"+must(one.Build(t).Digest()).String(), from))).To(Equal("one"))
	g.Expect(said(get(t, "registry.invalid/db:2", from))).To(Equal(runtime.GOARCH))

	flat := must(layout.Write(t.TempDir(), forPlatforms(t, "vax", runtime.GOARCH)))
	g.Expect(said(get(t, "db", image.Source{Layout: string(flat)}))).To(Equal(runtime.GOARCH))
}

func TestAChangeOnDiskIsNoticedEvenAtTheSameSizeAndTime(t *testing.T) {
	g := isolate(t)
	store := newStore(t, nil)
	archive := image.Source{Archive: imagetest.Archive(t, saying("", "old"))}
	g.Expect(said(store.Get(t.Context(), "db", archive))).To(Equal("old"))
	modified := must(os.Stat(archive.Archive)).ModTime()
	must(0, os.WriteFile(archive.Archive, must(os.ReadFile(imagetest.Archive(t, saying("", "new")))), 0o644))
	must(0, os.Chtimes(archive.Archive, modified, modified))
	g.Expect(said(store.Get(t.Context(), "db", archive))).To(Equal("new"))
	g.Expect(image.List()).To(HaveExactElements(HaveField("Names", BeEmpty()), HaveField("Names", ConsistOf("db"))))

	dir := image.Source{Layout: imagetest.Layout(t, saying("", "old"))}
	g.Expect(said(store.Get(t.Context(), "db", dir))).To(Equal("old"))
	must(layout.Write(dir.Layout, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: saying("", "new").Build(t)})))
	g.Expect(said(store.Get(t.Context(), "db", dir))).To(Equal("new"))
	g.Expect(inCache()).To(HaveLen(2))
}

func TestARootIsUsedAsItIs(t *testing.T) {
	g := isolate(t)
	dir := t.TempDir()
	g.Expect(get(t, "db", image.Source{Root: dir})).To(Equal(image.Image{Root: dir}))
	g.Expect(cacheDir()).NotTo(BeADirectory())
}

func TestWhatIsNotOnDiskIsMissing(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	foreign := must(layout.Write(t.TempDir(), empty.Index))
	must(0, foreign.AppendImage(must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "vax"}))))
	for name, from := range map[string]image.Source{
		"archive":                    {Archive: absent},
		"layout":                     {Layout: absent},
		"root":                       {Root: absent},
		"directory for an archive":   {Archive: t.TempDir()},
		"file for a root":            {Root: archiveOf(t, nil).Archive},
		"empty layout":               {Layout: imagetest.Layout(t)},
		"index for other platforms":  {Layout: string(must(layout.Write(t.TempDir(), forPlatforms(t, "vax", "m68k"))))},
		"image for another platform": {Layout: string(foreign)},
		"invalid name":               {Image: "registry.invalid/Not A Name"},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t)
			_, err := get(t, "db", from)
			golden(t, err, true)
		})
	}
}

func TestADamagedImageIsRefused(t *testing.T) {
	whole := layer{{Name: "a"}, {Name: "b", Body: strings.Repeat("b", 4096)}}.Tar(t)
	withLayer := func(stored, stated []byte) image.Source {
		return archiveOf(t, append(savedFiles([]string{"layer.tar"}, stated), file{Name: "layer.tar", Body: string(stored)}).Tar(t))
	}
	good := saying("", "hello")
	withBlob := func(digest v1.Hash, change func([]byte) []byte) image.Source {
		dir := imagetest.Layout(t, good)
		path := filepath.Join(dir, "blobs", "sha256", digest.Hex)
		must(0, os.WriteFile(path, change(must(os.ReadFile(path))), 0o644))
		return image.Source{Layout: dir}
	}
	// The fifth byte of a gzip file is part of a time, which only the digest protects.
	flip := func(blob []byte) []byte { blob[4]++; return blob }
	built, text := good.Build(t), bytes.Repeat([]byte("text "), 200)
	editedConfig := savedFiles(nil)
	editedConfig[0].Body += " "
	for name, from := range map[string]image.Source{
		"diffID":                 withLayer(layer{{Name: "other"}}.Tar(t), whole),
		"layer cut short":        withLayer(whole[:2048], whole),
		"layer made short":       withLayer(whole[:2048], whole[:2048]),
		"gzipped layer cut":      withLayer(gzipped(whole)[:len(gzipped(whole))-4], whole),
		"layer not a tar":        withLayer(text, text),
		"layer absent":           archiveOf(t, savedFiles([]string{"layer.tar"}, whole).Tar(t)),
		"layers miscounted":      archiveOf(t, savedFiles(nil, whole).Tar(t)),
		"config of an archive":   archiveOf(t, editedConfig.Tar(t)),
		"archive not a tar":      archiveOf(t, text),
		"archive cut short":      archiveOf(t, whole[:2048]),
		"gzipped archive cut":    archiveOf(t, gzipped(whole)[:40]),
		"archive of other files": archiveOf(t, whole),
		"layer of a layout":      withBlob(must(must(built.Layers())[0].Digest()), flip),
		"config of a layout":     withBlob(must(built.ConfigName()), flip),
		"manifest of a layout":   withBlob(must(built.Digest()), flip),
	} {
		t.Run(name, func(t *testing.T) {
			g := isolate(t)
			_, err := get(t, "db", from)
			golden(t, err, false)
			g.Expect(inCache()).To(BeEmpty())
		})
	}
}
