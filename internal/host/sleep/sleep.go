// Package sleep waits for a time, where there is no event to wait for.
package sleep

import (
	"context"
	"time"
)

// For returns after the duration, or as soon as ctx ends. The error is ctx's cause, if it has ended.
func For(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
