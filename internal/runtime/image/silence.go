package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// limits say how long each party may be silent before it is given up.
type limits struct{ engine, registry, credentials time.Duration }

var defaultLimits = limits{engine: 3 * time.Second, registry: 15 * time.Second, credentials: 15 * time.Second}

// silenceError is not a timeout in the sense of net.Error, which would be tried again.
type silenceError struct{ limit time.Duration }

func (e silenceError) Error() string { return fmt.Sprintf("no answer within %s", e.limit) }

// awaitStream calls open, and gives up if it or any later read takes longer than
// limit. A slow transfer may so take as long as it needs. An error in reading the
// stream matches ErrMissing.
func awaitStream(ctx context.Context, limit time.Duration, open func(context.Context) (io.ReadCloser, error)) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(silenceError{limit}) })
	body, err := open(ctx)
	timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, causeOf(ctx, err)
	}
	return &watchedStream{body: body, ctx: ctx, cancel: cancel, timer: timer, limit: limit}, nil
}

type watchedStream struct {
	body   io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration
}

func (w *watchedStream) Read(p []byte) (int, error) {
	w.timer.Reset(w.limit)
	n, err := w.body.Read(p)
	w.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = missingError{fmt.Errorf("the transfer broke off: %w", causeOf(w.ctx, err))}
	}
	return n, err
}

func (w *watchedStream) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}

// causeOf prefers the reason why a context ended to the error that its end brought about.
func causeOf(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// watchedTransport puts every request under awaitStream.
type watchedTransport struct {
	inner http.RoundTripper
	limit time.Duration
}

func (t watchedTransport) RoundTrip(request *http.Request) (response *http.Response, _ error) {
	body, err := awaitStream(request.Context(), t.limit, func(ctx context.Context) (_ io.ReadCloser, err error) {
		if response, err = t.inner.RoundTrip(request.WithContext(ctx)); err != nil { //nolint:bodyclose // The caller closes it.
			return nil, err
		}
		return response.Body, nil
	})
	if err != nil {
		return nil, err
	}
	response.Body = body
	return response, nil
}
