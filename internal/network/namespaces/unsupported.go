//go:build !linux

package namespaces

import (
	"errors"

	"github.com/seatrial/seatrial/internal/network"
)

// Check says why this host cannot have the network.
func Check() error { return errors.New("it needs Linux") }

// New fails as Check does.
func New(string) (network.Network, error) { return nil, Check() }
