//go:build !linux

package namespaces

import (
	"errors"
	"net/netip"

	"github.com/seatrial/seatrial/internal/network"
)

// Check says why this host cannot have the network.
func Check() error { return errors.New("it needs Linux") }

// Contains is false: no run has the network.
func Contains(netip.Addr) bool { return false }

// New fails as Check does.
func New(string) (network.Network, error) { return nil, Check() }
