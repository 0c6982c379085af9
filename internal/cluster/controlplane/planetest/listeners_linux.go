package planetest

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"testing"

	"github.com/prometheus/procfs"
)

// Listeners returns the addresses on which this process and its children listen for TCP.
//
//nolint:staticcheck // reading /proc/net/tcp is deprecated for being slow, which does no harm here
func Listeners(t testing.TB) (addresses []string) {
	t.Helper()
	host, err := procfs.NewDefaultFS()
	if err != nil {
		t.Fatal(err)
	}
	processes, err := host.AllProcs()
	if err != nil {
		t.Fatal(err)
	}
	ours := map[string]bool{}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil && (stat.PID == os.Getpid() || stat.PPID == os.Getpid()) {
			targets, _ := process.FileDescriptorTargets() // A child of another test may have ended.
			for _, target := range targets {
				ours[target] = true
			}
		}
	}
	overIPv4, err := host.NetTCP()
	if err != nil {
		t.Fatal(err)
	}
	overIPv6, _ := host.NetTCP6() // The host may have none.
	for _, socket := range append(overIPv4, overIPv6...) {
		const listening = 10
		if socket.St == listening && ours[fmt.Sprintf("socket:[%d]", socket.Inode)] {
			addresses = append(addresses, net.JoinHostPort(socket.LocalAddr.String(), strconv.FormatUint(socket.LocalPort, 10)))
		}
	}
	return addresses
}
