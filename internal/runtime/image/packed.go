package image

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// packedImage is an image as its source holds it.
type packedImage struct {
	// origin names the source in a line of progress.
	origin string
	digest v1.Hash
	config Config
	layers []layer
	close  func()
}

// layer is a tar file, which may be compressed.
type layer struct {
	// digest is of the file as it is stored, and zero if the source states none.
	digest v1.Hash
	// diffID is the digest of the plain tar.
	diffID v1.Hash
	size   int64
	open   func() (io.ReadCloser, error)
}

// newPackedImage gives the layers the diffIDs that the config has for them.
func newPackedImage(origin string, config []byte, layers []layer) (*packedImage, error) {
	file, err := v1.ParseConfigFile(bytes.NewReader(config))
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	if platform := file.Platform(); !runsHere(platform) {
		return nil, wrongPlatform(platform.String())
	}
	if len(file.RootFS.DiffIDs) != len(layers) {
		return nil, fmt.Errorf("the manifest and the config disagree on the number of layers: %d and %d", len(layers), len(file.RootFS.DiffIDs))
	}
	for i := range layers {
		layers[i].diffID = file.RootFS.DiffIDs[i]
	}
	c := file.Config
	return &packedImage{
		origin: origin,
		digest: v1.Hash{Algorithm: "sha256", Hex: fmt.Sprintf("%x", sha256.Sum256(config))},
		config: Config{Entrypoint: c.Entrypoint, Cmd: c.Cmd, Env: c.Env, WorkingDir: c.WorkingDir, User: c.User, StopSignal: c.StopSignal},
		layers: layers,
		close:  func() {},
	}, nil
}

// runsHere takes what a platform leaves unsaid to fit.
func runsHere(p *v1.Platform) bool {
	return p == nil || (p.OS == "" || p.OS == "linux") && (p.Architecture == "" || p.Architecture == runtime.GOARCH)
}

func wrongPlatform(offered string) error {
	return missingError{fmt.Errorf("it is for %s, not linux/%s", offered, runtime.GOARCH)}
}
