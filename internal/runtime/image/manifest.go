package image

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/phrase"
)

// maxDocument bounds a manifest or a config, which is read into memory.
const maxDocument = 16 << 20

// blobs opens what a descriptor points at, in a registry or a layout.
type blobs func(v1.Descriptor) (io.ReadCloser, error)

// image follows a descriptor through any indexes to the image for this platform.
// Digests are checked on the way, so there can be no cycle.
func (b blobs) image(origin string, d v1.Descriptor) (*packedImage, error) {
	if !d.MediaType.IsIndex() && !d.MediaType.IsImage() {
		return nil, fmt.Errorf("%s has the media type %q, which is not that of an OCI or Docker v2 image", d.Digest, d.MediaType)
	}
	text, err := b.read(d)
	if err != nil {
		return nil, fmt.Errorf("manifest %s: %w", d.Digest, err)
	}
	if d.MediaType.IsIndex() {
		index, err := v1.ParseIndexManifest(bytes.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("index %s: %w", d.Digest, err)
		}
		fitting, err := forThisPlatform(index.Manifests)
		if err != nil {
			return nil, err
		}
		return b.image(origin, fitting[0])
	}
	manifest, err := v1.ParseManifest(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("manifest %s: %w", d.Digest, err)
	}
	if !manifest.Config.MediaType.IsConfig() {
		return nil, fmt.Errorf("it is not a container image, but has a config of the media type %q", manifest.Config.MediaType)
	}
	config, err := b.read(manifest.Config)
	if err != nil {
		return nil, fmt.Errorf("config %s: %w", manifest.Config.Digest, err)
	}
	var layers []layer
	for _, d := range manifest.Layers {
		layers = append(layers, layer{digest: d.Digest, size: d.Size, open: func() (io.ReadCloser, error) { return b(d) }})
	}
	return newPackedImage(origin, config, layers)
}

func (b blobs) read(d v1.Descriptor) ([]byte, error) {
	blob, err := b(d)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	return readDocument(verified(blob, "digest", d.Digest))
}

func readDocument(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxDocument+1))
	if len(text) > maxDocument {
		return nil, fmt.Errorf("it is larger than %d MiB", maxDocument>>20)
	}
	return text, err
}

// forThisPlatform returns at least one of the descriptors, or an error.
func forThisPlatform(all []v1.Descriptor) (fitting []v1.Descriptor, err error) {
	var others []string
	for _, d := range all {
		if runsHere(d.Platform) {
			fitting = append(fitting, d)
		} else if platform := d.Platform.String(); !slices.Contains(others, platform) {
			others = append(others, platform)
		}
	}
	switch {
	case len(all) == 0:
		return nil, missingError{errors.New("its index lists no image")}
	case len(fitting) == 0:
		return nil, wrongPlatform(phrase.List(others, "and"))
	}
	return fitting, nil
}
