package rebind

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// bindVariable makes the test binary bind "NETWORK ADDRESS", and say what it got.
const bindVariable = "REBIND_TEST_BIND"

func TestMain(m *testing.M) {
	network, address, ok := strings.Cut(os.Getenv(bindVariable), " ")
	if !ok {
		goleak.VerifyTestMain(m)
	}
	if network == "udp" {
		conn, err := net.ListenPacket(network, address)
		if err == nil {
			address = conn.LocalAddr().String()
		}
		fmt.Print(address, " ", err)
		return
	}
	listener, err := net.Listen(network, address)
	if err == nil {
		address = listener.Addr().String()
	}
	fmt.Print(address, " ", err)
}

func freePort(t *testing.T) int {
	t.Helper()
	port, release, err := proc.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return port
}

// bindIn runs a grandchild that binds, with one port moved to another.
func bindIn(t *testing.T, what string, from, to int) string {
	child := exec.Command("/bin/sh", "-c", `"$0"; true`, os.Args[0])
	child.Env = append(os.Environ(), bindVariable+"="+what)
	var output strings.Builder
	child.Stdout, child.Stderr = &output, &output
	var err error
	stop := Supervise(func(port int) int {
		if port == from {
			return to
		}
		return port
	}, func() { err = child.Start() })
	defer stop()
	if err == nil {
		err = child.Wait()
	}
	if err != nil {
		t.Error(err)
	}
	return output.String()
}

func TestAFixedTCPPortIsMovedAndKeptToLoopback(t *testing.T) {
	if !Available() {
		t.Skip("binds cannot be moved on this host")
	}
	fixed, moved := freePort(t), freePort(t)
	cases := map[string]string{"tcp 127.0.0.2:FIXED": "127.0.0.2:MOVED", "tcp4 :FIXED": "127.0.0.1:MOVED"}
	if canInspect() {
		cases["tcp :FIXED"], cases["udp 127.0.0.1:FIXED"] = "127.0.0.1:MOVED", "127.0.0.1:FIXED"
		if listener, err := net.Listen("tcp6", "[::1]:0"); err == nil {
			listener.Close()
			cases["tcp6 :FIXED"] = "[::1]:MOVED"
		}
	}
	ports := strings.NewReplacer("FIXED", strconv.Itoa(fixed), "MOVED", strconv.Itoa(moved))
	for what, want := range cases {
		if got, want := bindIn(t, ports.Replace(what), fixed, moved), ports.Replace(want)+" <nil>"; got != want {
			t.Errorf("%s: got %q, want %q", what, got, want)
		}
	}
}

func canInspect() bool {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	_, ok := inspect(uint32(os.Getpid()), fd)
	return ok
}

func TestManyChildrenAreSupervisedAtOnceAndTheHarnessIsNot(t *testing.T) {
	if !Available() {
		t.Skip("binds cannot be moved on this host")
	}
	fixed := freePort(t)
	address := "127.0.0.1:" + strconv.Itoa(fixed)
	var children sync.WaitGroup
	for range 16 {
		moved := freePort(t)
		children.Go(func() {
			if got, want := bindIn(t, "tcp "+address, fixed, moved), fmt.Sprintf("127.0.0.1:%d <nil>", moved); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
	children.Wait()
	listener, err := net.Listen("tcp", address)
	if err != nil || listener.Addr().String() != address {
		t.Fatalf("the harness's own bind gave %v, %v", listener, err)
	}
	listener.Close()
}

func TestAPortHasOneClaimAndMustBeFree(t *testing.T) {
	port := freePort(t)
	release, ok := Claim(port)
	if _, again := Claim(port); !ok || again || !Claimed(port) {
		t.Fatalf("the first claim gave %t and the second %t", ok, again)
	}
	release()
	listener, err := net.Listen("tcp", "127.0.0.2:"+strconv.Itoa(port))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if _, ok := Claim(port); ok || Claimed(port) {
		t.Error("a port that is in use was claimed")
	}
}
