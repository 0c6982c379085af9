package image

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// verifier is a reader that ends in an error unless what it has read has a digest.
// Its first error is also every later one, so that none is lost in a reader above it.
type verifier struct {
	r    io.Reader
	what string
	want v1.Hash
	sum  hash.Hash
	err  error
}

// verified checks r against a digest, which an error calls what.
func verified(r io.Reader, what string, want v1.Hash) *verifier {
	sum, err := v1.Hasher(want.Algorithm)
	return &verifier{r: r, what: what, want: want, sum: sum, err: err}
}

func (v *verifier) Read(p []byte) (n int, _ error) {
	if v.err != nil {
		return 0, v.err
	}
	n, v.err = v.r.Read(p)
	v.sum.Write(p[:n])
	if errors.Is(v.err, io.EOF) && !errors.Is(v.err, ErrMissing) {
		if got := hex.EncodeToString(v.sum.Sum(nil)); got != v.want.Hex {
			v.err = fmt.Errorf("it is damaged: its %s is %s:%s, not %s", v.what, v.want.Algorithm, got, v.want)
		}
	}
	return n, v.err
}

var (
	gzipMagic = []byte{0x1f, 0x8b}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}
)

// decompress goes by content, since archives state no media types and registries often wrong ones.
func decompress(r io.Reader) (plain io.ReadCloser, compressed bool, err error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	magic, err := buffered.Peek(len(zstdMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, false, err
	case bytes.HasPrefix(magic, gzipMagic):
		plain, err = gzip.NewReader(buffered)
		return plain, true, err
	case bytes.HasPrefix(magic, zstdMagic):
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, true, err
		}
		return decoder.IOReadCloser(), true, nil
	}
	return io.NopCloser(buffered), false, nil
}

// interruptible ends a long read of a file with its context.
type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if i.ctx.Err() != nil {
		return 0, context.Cause(i.ctx)
	}
	return i.r.Read(p)
}
