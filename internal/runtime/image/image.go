package image

import (
	"errors"
	"fmt"
)

// Source says where an image comes from. The zero value is its own name. At most
// one field is set. Paths are absolute.
type Source struct {
	// Image is another name, under which it is to be had.
	Image string
	// Archive is a file that `docker save` wrote, or the tar of a layout. It may be compressed.
	Archive string
	// Layout is the directory of an OCI image layout.
	Layout string
	// Root is a directory that holds the image's files as they are.
	Root string
}

// Config is how an image asks to be run. Its slices are shared, and must not be changed.
type Config struct {
	Entrypoint []string `json:"entrypoint,omitempty"`
	Cmd        []string `json:"cmd,omitempty"`
	Env        []string `json:"env,omitempty"`
	WorkingDir string   `json:"workingDir,omitempty"`
	User       string   `json:"user,omitempty"`
	StopSignal string   `json:"stopSignal,omitempty"`
}

// Image is an image that is ready to run.
type Image struct {
	// Digest is "sha256:...", of the image's config; empty for a Root.
	Digest string
	// Root is a directory, which is used as the lower layer of an overlay and never written to.
	Root   string
	Config Config
}

// ErrMissing matches the error for an image that is not to be had, as opposed to
// one that is damaged or unsafe.
var ErrMissing = errors.New("the image is not to be had")

// missingError matches ErrMissing, and adds nothing to the text of its cause.
type missingError struct{ error }

func (e missingError) Unwrap() []error { return []error{e.error, ErrMissing} }

// describe names an image and its source in a message.
func (s Source) describe(name string) string {
	switch {
	case s.Image != "":
		return fmt.Sprintf("image %s (as %s)", name, s.Image)
	case s.path() != "":
		return fmt.Sprintf("image %s (in %s)", name, s.path())
	}
	return "image " + name
}

func (s Source) path() string { return s.Archive + s.Layout + s.Root }
