package image

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/phrase"
)

const (
	indexFile = "index.json"

	// refAnnotation holds a whole name or only a tag, as the writer chose.
	refAnnotation = "org.opencontainers.image.ref.name"
	// nameAnnotation is where Docker and containerd put the whole name.
	nameAnnotation = "io.containerd.image.name"
)

// files opens the files of a directory or of an archive.
type files func(name string) (io.ReadCloser, error)

func directory(dir string) files {
	return func(name string) (io.ReadCloser, error) { return os.Open(filepath.Join(dir, name)) }
}

func (f files) read(name string) ([]byte, error) {
	file, err := f(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readDocument(file)
}

func indexOf(layout string) string { return filepath.Join(layout, indexFile) }

// readLayout finds an image in an OCI layout: that of the given name, or the only one.
func readLayout(origin string, layout files, image string) (*packedImage, error) {
	text, err := layout.read(indexFile)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", indexFile, err)
	}
	index, err := v1.ParseIndexManifest(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", indexFile, err)
	}
	chosen, err := chooseInIndex(index.Manifests, image)
	if err != nil {
		return nil, err
	}
	// A digest is checked as it is parsed, so it cannot lead out of the layout.
	return blobs(func(d v1.Descriptor) (io.ReadCloser, error) {
		return layout(path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex))
	}).image(origin, chosen)
}

func chooseInIndex(all []v1.Descriptor, image string) (v1.Descriptor, error) {
	// This is the tag or the digest.
	var identifier string
	if ref, err := name.ParseReference(image); err == nil {
		identifier = ref.Identifier()
	}
	var byName, byIdentifier []v1.Descriptor
	var names []string
	for _, d := range all {
		called := cmp.Or(d.Annotations[nameAnnotation], d.Annotations[refAnnotation])
		names = append(names, called)
		if sameName(called, image) {
			byName = append(byName, d)
		} else if identifier != "" && (identifier == called || identifier == d.Digest.String()) {
			byIdentifier = append(byIdentifier, d)
		}
	}
	candidates := byName
	if candidates == nil {
		candidates = byIdentifier
	}
	if candidates != nil {
		fitting, err := forThisPlatform(candidates)
		if err != nil {
			return v1.Descriptor{}, err
		}
		return fitting[0], nil
	}

	// One image may be listed under several names, or once for each platform.
	fitting, err := forThisPlatform(all)
	if err != nil {
		return v1.Descriptor{}, err
	}
	if slices.ContainsFunc(fitting, func(d v1.Descriptor) bool { return d.Digest != fitting[0].Digest }) {
		return v1.Descriptor{}, notAmong(names)
	}
	return fitting[0], nil
}

// canonical spells out the registry and the tag that a name leaves to be understood.
func canonical(image string) string {
	if ref, err := name.ParseReference(image); err == nil {
		return ref.Name()
	}
	return image
}

func sameName(a, b string) bool { return canonical(a) == canonical(b) }

// notAmong is the error for a source of several images, none of which has the wanted name.
func notAmong(names []string) error {
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(s string) bool { return s == "" })
	held := "none has a name"
	if len(names) > 0 {
		held = "none has that name, only " + phrase.List(names, "and")
	}
	return missingError{fmt.Errorf("it holds several images, and %s", held)}
}
