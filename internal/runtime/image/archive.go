package image

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

const savedManifestFile = "manifest.json"

// openArchive finds an image in an archive: that of the given name, or the only one.
func openArchive(ctx context.Context, c cache, archive, image string, progress *transfer) (*packedImage, error) {
	file, err := os.Open(archive)
	if err != nil {
		return nil, missingError{err}
	}
	if file, err = plainFile(ctx, c, file, progress); err != nil {
		return nil, err
	}
	return readArchive(archive, file, image)
}

// plainFile returns the file, or in its place a copy that is not compressed.
func plainFile(ctx context.Context, c cache, file *os.File, progress *transfer) (plain *os.File, err error) {
	defer func() {
		if plain != file {
			file.Close()
		}
	}()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	content, compressed, err := decompress(io.TeeReader(interruptible{ctx, file}, progress))
	if err != nil {
		return nil, err
	}
	defer content.Close()
	if !compressed {
		return file, nil
	}
	progress.begin(file.Name(), info.Size())
	if plain, err = c.spool(content); err != nil {
		return nil, fmt.Errorf("decompress it: %w", err)
	}
	return plain, nil
}

// readArchive takes over the file, which is closed with the image.
func readArchive(origin string, file *os.File, image string) (packed *packedImage, err error) {
	archive, err := readTarFile(file)
	switch {
	case err != nil:
	case archive.has(savedManifestFile):
		packed, err = readSaved(origin, archive, image)
	case archive.has(indexFile):
		packed, err = readLayout(origin, archive.open, image)
	default:
		err = fmt.Errorf("it has neither %s nor %s, so it is not what `docker save` writes", savedManifestFile, indexFile)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	packed.close = func() { file.Close() }
	return packed, nil
}

// readSaved goes by Docker's own manifest, which its OCI-style archives have as well.
// tarball.Image would read every compressed layer an extra time, and takes all layers
// to be compressed as the first is.
func readSaved(origin string, archive tarFile, image string) (*packedImage, error) {
	var manifest tarball.Manifest
	text, err := files(archive.open).read(savedManifestFile)
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", savedManifestFile, err)
	}
	saved, err := chooseSaved(manifest, image)
	if err != nil {
		return nil, err
	}
	config, err := files(archive.open).read(saved.Config)
	if digest, ok := digestInName(saved.Config); ok && err == nil {
		_, err = io.Copy(io.Discard, verified(bytes.NewReader(config), "digest", digest))
	}
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	var layers []layer
	for i, name := range saved.Layers {
		m, err := archive.find(name)
		if err != nil {
			return nil, fmt.Errorf("layer %d of %d: %w", i+1, len(saved.Layers), err)
		}
		layers = append(layers, layer{size: m.size, open: func() (io.ReadCloser, error) { return archive.open(name) }})
	}
	return newPackedImage(origin, config, layers)
}

func chooseSaved(manifest tarball.Manifest, image string) (tarball.Descriptor, error) {
	if len(manifest) == 0 {
		return tarball.Descriptor{}, missingError{errors.New("it holds no image")}
	}
	var names []string
	for _, saved := range manifest {
		if len(manifest) == 1 || slices.ContainsFunc(saved.RepoTags, func(tag string) bool { return sameName(tag, image) }) {
			return saved, nil
		}
		names = append(names, saved.RepoTags...)
	}
	return tarball.Descriptor{}, notAmong(names)
}

// digestInName knows HEX.json, sha256:HEX and blobs/sha256/HEX.
func digestInName(name string) (v1.Hash, bool) {
	digest, err := v1.NewHash("sha256:" + strings.TrimPrefix(strings.TrimSuffix(path.Base(name), ".json"), "sha256:"))
	return digest, err == nil
}
