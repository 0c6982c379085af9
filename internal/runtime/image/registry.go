package image

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// openRemote finds an image in its registry. Its layers are downloaded as they are read.
func openRemote(ctx context.Context, ref name.Reference, limits limits) (*packedImage, error) {
	// A broken credential helper need not stand in the way of a public image.
	auth, authErr := credentials(ctx, ref.Context(), limits.credentials)
	if authErr != nil {
		auth = authn.Anonymous
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	puller, err := remote.NewPuller(
		remote.WithAuth(auth),
		remote.WithUserAgent("seatrial"),
		remote.WithTransport(watchedTransport{transport, limits.registry}),
		remote.WithRetryBackoff(remote.Backoff{Duration: 200 * time.Millisecond, Factor: 3, Steps: 3}),
	)
	if err != nil {
		return nil, err
	}
	packed, err := readRemote(ctx, puller, ref)
	if err != nil {
		transport.CloseIdleConnections()
		if authErr != nil {
			err = fmt.Errorf("%w (asked without credentials: %w)", err, authErr)
		}
		return nil, err
	}
	packed.close = transport.CloseIdleConnections
	return packed, nil
}

func readRemote(ctx context.Context, puller *remote.Puller, ref name.Reference) (*packedImage, error) {
	top, err := puller.Get(ctx, ref)
	if err != nil {
		return nil, manifestError(err)
	}
	return blobs(func(d v1.Descriptor) (io.ReadCloser, error) {
		at := ref.Context().Digest(d.Digest.String())
		switch {
		case d.Digest == top.Digest:
			return io.NopCloser(bytes.NewReader(top.Manifest)), nil
		case d.MediaType.IsIndex() || d.MediaType.IsImage():
			child, err := puller.Get(ctx, at)
			if err != nil {
				return nil, manifestError(err)
			}
			return io.NopCloser(bytes.NewReader(child.Manifest)), nil
		}
		blob, err := puller.Layer(ctx, at)
		if err != nil {
			return nil, missingError{err}
		}
		body, err := blob.Compressed()
		if err != nil {
			return nil, missingError{err}
		}
		return body, nil
	}).image(ref.Context().RegistryStr(), top.Descriptor)
}

// manifestError tells a damaged manifest from a missing one, for which the library has only its text.
func manifestError(err error) error {
	if strings.Contains(err.Error(), "does not match requested digest") {
		return err
	}
	return missingError{err}
}

// credentials asks Docker's config and its helpers. The keychain offers no way to end
// a helper, so one that hangs is left to itself, and with it the goroutine that waits for it.
func credentials(ctx context.Context, repository name.Repository, limit time.Duration) (authn.Authenticator, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("credential helper: %w", silenceError{limit}))
	defer cancel()
	var auth authn.Authenticator
	answered := make(chan error, 1)
	go func() {
		var err error
		auth, err = authn.DefaultKeychain.Resolve(repository)
		answered <- err
	}()
	select {
	case err := <-answered:
		return auth, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
