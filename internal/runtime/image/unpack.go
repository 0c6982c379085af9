package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/host/userns"
)

var (
	applying  = userns.NewTask("apply-layer", func(args []string) error { return applyLayer(args[0], os.Stdin) })
	measuring = userns.NewTask("measure-image", func(args []string) error { return measure(args[0]) })
)

// unpack makes an entry of an empty directory.
func unpack(ctx context.Context, packed *packedImage, dir string, progress *transfer) error {
	var total int64
	for _, l := range packed.layers {
		total += l.size
	}
	progress.begin(packed.origin, total)
	root := filepath.Join(dir, rootDir)
	if err := errors.Join(os.Mkdir(root, 0o755), os.Chmod(root, 0o755)); err != nil {
		return err
	}
	for i, l := range packed.layers {
		if err := l.unpack(ctx, root, progress); err != nil {
			return fmt.Errorf("layer %d of %d (%s): %w", i+1, len(packed.layers), l.shortName(), err)
		}
	}
	if err := (record{Digest: packed.digest.String(), Config: packed.config}).write(dir); err != nil {
		return err
	}
	return measuring.Run(ctx, nil, dir)
}

// shortName is the digest by which the layer's source knows it.
func (l layer) shortName() string {
	digest := l.digest
	if digest == (v1.Hash{}) {
		digest = l.diffID
	}
	return fmt.Sprintf("%s:%.12s", digest.Algorithm, digest.Hex)
}

func (l layer) unpack(ctx context.Context, root string, progress io.Writer) error {
	blob, err := l.open()
	if err != nil {
		return err
	}
	defer blob.Close()
	stored := io.TeeReader(interruptible{ctx, io.LimitReader(blob, l.size+1)}, progress)
	if l.digest != (v1.Hash{}) {
		stored = verified(stored, "digest", l.digest)
	}
	plain, _, err := decompress(stored)
	if err != nil {
		return err
	}
	defer plain.Close()
	content := verified(plain, "diffID", l.diffID)

	refusal := applying.Run(ctx, content, root)
	if refusal != nil && content.err == nil {
		return refusal
	}
	// A digest is known only at the end of its stream, and a tar may end sooner.
	if _, err = io.Copy(io.Discard, content); err == nil {
		_, err = io.Copy(io.Discard, stored)
	}
	switch {
	case err == nil:
		return refusal
	case refusal == nil || errors.Is(refusal, err) || errors.Is(err, ErrMissing):
		return err
	}
	return fmt.Errorf("%w (%w)", err, refusal)
}

// measure puts the size of an entry's tree in its record. A file counts once, whatever its links.
func measure(dir string) error {
	r, err := readRecord(dir)
	if err != nil {
		return err
	}
	seen := map[uint64]bool{}
	err = filepath.WalkDir(filepath.Join(dir, rootDir), func(_ string, file fs.DirEntry, err error) error {
		if err != nil || !file.Type().IsRegular() {
			return err
		}
		info, err := file.Info()
		if err != nil {
			return err
		}
		if inode := info.Sys().(*syscall.Stat_t).Ino; !seen[inode] {
			seen[inode] = true
			r.Size += info.Size()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.write(dir)
}
