//go:build !linux

package sandbox

import (
	"errors"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// Check says why programs cannot be put in a Box on this host.
func Check() error { return errors.New("it needs Linux") }

// Wrap leaves spec as it is.
func (Box) Wrap(spec proc.Spec) proc.Spec { return spec }
