package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/klauspost/compress/zstd"
)

// upload stores a directory as a tar archive, compressed and checksummed by zstd.
func upload(ctx context.Context, to store, name, dir string) error {
	reader, writer := io.Pipe()
	packed := make(chan struct{})
	go func() {
		defer close(packed)
		writer.CloseWithError(pack(writer, dir))
	}()
	err := to.put(ctx, name, reader)
	reader.CloseWithError(err)
	<-packed
	if err != nil {
		return fmt.Errorf("store %s: %w", name, err)
	}
	return nil
}

func pack(to io.Writer, dir string) error {
	compressor, err := zstd.NewWriter(to, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return err
	}
	archive := tar.NewWriter(compressor)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), compressor.Close())
}

// download unpacks such an archive into a directory, outside which it writes nothing.
func download(ctx context.Context, from store, name, dir string) error {
	content, err := from.get(ctx, name)
	if err == nil {
		defer content.Close()
		err = unpack(content, dir)
	}
	if err != nil {
		return fmt.Errorf("fetch %s: %w", name, err)
	}
	return nil
}

func unpack(from io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	plain, err := zstd.NewReader(from)
	if err != nil {
		return err
	}
	defer plain.Close()
	for archive, entries := tar.NewReader(plain), 0; ; entries++ {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && entries == 0:
			return errors.New("it is empty")
		case errors.Is(err, io.EOF):
			// The checksum comes last.
			_, err := io.Copy(io.Discard, plain)
			return err
		case err != nil:
			return err
		}
		if err := unpackEntry(root, header, archive); err != nil {
			return err
		}
	}
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeDir {
		return root.MkdirAll(path.Clean(header.Name), 0o750)
	}
	file, err := root.OpenFile(header.Name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o640)
	if err != nil {
		return err
	}
	return fill(file, content)
}
