//go:build linux

package namespaces_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/vishvananda/netlink"
	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/namespaces"
)

// roleFlag, as the first argument, makes the test binary play a part in a test.
const roleFlag = "-role"

func playsRole() bool { return len(os.Args) > 2 && os.Args[1] == roleFlag }

func init() {
	if playsRole() {
		runtime.LockOSThread()
	}
}

func TestMain(m *testing.M) {
	if !playsRole() {
		goleak.VerifyTestMain(m)
	}
	roles := map[string]func([]string) error{"resolve": resolve, "survey": survey, "headless": endMainThread, "owner": own, "bind": bind}
	if err := roles[os.Args[2]](os.Args[3:]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func role(args ...string) proc.Spec {
	self, _ := os.Executable()
	return proc.Spec{Path: self, Args: append([]string{roleFlag}, args...)}
}

// resolve prints the answer to a question of a kind about a name.
func resolve(args []string) (err error) {
	var answers []string
	switch name := args[1]; args[0] {
	case "A":
		answers, err = net.LookupHost(name)
	case "PTR":
		answers, err = net.LookupAddr(name)
	case "SRV":
		var records []*net.SRV
		_, records, err = net.LookupSRV("", "", name)
		for _, record := range records {
			answers = append(answers, fmt.Sprint(record.Target, ":", record.Port))
		}
	}
	fmt.Println(strings.Join(answers, " "))
	return err
}

// survey prints the links that are up, and the IPv4 routes of every table that lead over one other than lo.
func survey([]string) error {
	links, err := netlink.LinkList()
	if err != nil {
		return err
	}
	for _, link := range links {
		if link.Attrs().Flags&net.FlagUp != 0 {
			fmt.Println("link", link.Type(), link.Attrs().Name)
		}
	}
	routes, err := netlink.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{Table: unix.RT_TABLE_UNSPEC}, netlink.RT_FILTER_TABLE)
	for _, route := range routes {
		if route.LinkIndex != 1 {
			fmt.Println("route", route.Dst)
		}
	}
	return err
}

func bind(args []string) error {
	listener, err := net.Listen("tcp4", args[0])
	if err != nil {
		return err
	}
	return listener.Close()
}

// endMainThread says when the process has lost its first thread, and lives on.
func endMainThread([]string) error {
	go func() {
		for _, err := os.Readlink("/proc/self/ns/net"); err == nil; _, err = os.Readlink("/proc/self/ns/net") {
			time.Sleep(time.Millisecond)
		}
		fmt.Println("ready")
		time.Sleep(2 * limit)
		os.Exit(0)
	}()
	_, _, err := unix.Syscall(unix.SYS_EXIT, 0, 0, 0)
	return err
}

// own makes a network with a straggler in it, names its directories, and waits to be killed.
func own([]string) error {
	dir, _, err := proc.Scratch()
	if err != nil {
		return err
	}
	n, err := namespaces.New(dir)
	if err != nil {
		return err
	}
	host, err := n.Open(network.Options{Dir: dir}).Attach("a", nil)
	if err != nil {
		return err
	}
	fmt.Println(dir, n.Tunnel())
	if _, err := host.Start(straggler(os.Stdout, sleeper...)); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
