//go:build !linux

package network

import (
	"net"

	"github.com/seatrial/seatrial/internal/history"
)

// Naming a caller needs Linux. So does listening on a pod's address, and
// [Links.Forward] says so, which leaves no caller to name.

func peerSocket(net.Conn) (socket, bool) { return socket{}, false }

func owners(socket, []*process) []history.Party { return nil }

func hungUp(net.Conn) bool { return false }

func hasInput(net.Conn) bool { return false }
