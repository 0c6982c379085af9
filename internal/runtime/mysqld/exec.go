package mysqld

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// clients are the programs that Exec runs on the host. Anything else, a shell above
// all, would take the container's paths for the host's.
var clients = []string{"mysql", "mysqladmin", "mysqldump"}

// sleepCommand is the commonest preStop hook, with or without a shell.
var sleepCommand = regexp.MustCompile(`^(?:(?:\S*/)?(?:ba)?sh -c )?(?:\S*/)?sleep (\d{1,9})$`)

// Exec runs `sleep`, or one of MySQL's clients against the container's server, and in a real container anything.
func (c *container) Exec(ctx context.Context, command []string, streams cri.Streams) (int, error) {
	if len(command) == 0 {
		return 0, errors.New("the command is empty")
	}
	s, name := c.server, path.Base(command[0])
	if _, bare := c.Container.(cri.Process); !bare && !slices.Contains(clients, name) {
		return c.Container.Exec(ctx, command, streams)
	}
	if !slices.Contains(clients, name) {
		if match := sleepCommand.FindStringSubmatch(strings.Join(command, " ")); match != nil {
			seconds, _ := strconv.Atoi(match[1]) // It has at most nine digits.
			return c.sleep(ctx, time.Duration(seconds)*time.Second)
		}
		return 0, cri.Unavailable{Cause: fmt.Errorf("beside a local MySQL server only %s can be run; %q needs --mysql container", strings.Join(clients, ", "), command[0])}
	}
	program := filepath.Join(filepath.Dir(s.installation.path), name)
	if _, err := os.Stat(program); err != nil {
		return 0, cri.Unavailable{Cause: fmt.Errorf("%s is not installed beside mysqld (conda-forge has it in mysql-client): %w", name, err)}
	}
	return s.runToEnd(ctx, proc.Spec{
		Path: program, Args: s.clientArgs(command[1:]), Env: s.hostEnv(), Dir: s.files.root,
		Stdin: streams.In, Stdout: streams.Out, Stderr: streams.Err,
	})
}

// sleep ends as the program would, which is killed when its container exits.
func (c *container) sleep(ctx context.Context, length time.Duration) (int, error) {
	select {
	case <-time.After(length):
		return 0, nil
	case <-c.Container.Done():
		return 128 + int(syscall.SIGKILL), nil
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

// clientArgs leads a client to this server wherever it names the container's own, and to the container's files.
func (s *server) clientArgs(given []string) []string {
	head := []string{"--no-defaults"}
	// Without a host, the protocol may still be TCP, and the host's own port is no business of the container's.
	tcp := slices.ContainsFunc(given, func(arg string) bool { return strings.EqualFold(arg, "--protocol=tcp") })
	host := func(name string) string {
		if name == "127.0.0.1" || name == "::1" || name == s.spec.Pod || name == "localhost" && tcp {
			return s.spec.BindIP.String()
		}
		return name
	}
	args := []string{"--user=root", "--host=" + host("localhost"), "--port=" + strconv.Itoa(int(s.options.port()))}
	for i := 0; i < len(given); i++ {
		arg := given[i]
		name, value, valued := strings.Cut(arg, "=")
		switch {
		case (arg == "-h" || arg == "--host") && i+1 < len(given):
			i++
			arg = "--host=" + host(given[i])
		case name == "--host":
			arg = "--host=" + host(value)
		case strings.HasPrefix(arg, "-h"):
			arg = "--host=" + host(arg[2:])
		case arg == "--no-defaults":
			continue
		case name == "--defaults-file" || name == "--defaults-extra-file":
			head[0] = "--defaults-file=" + s.files.host(value)
			args = slices.DeleteFunc(args, func(arg string) bool { return arg == "--user=root" })
			continue
		case strings.HasPrefix(name, "--") && valued && name != "--password" && isPath(value):
			arg = name + "=" + s.files.host(value)
		}
		args = append(args, arg)
	}
	// Last, and only where no host is meant: naming a socket also chooses the protocol.
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--host=") && arg != "--host=localhost" }) {
		args = append(args, "--socket="+s.socket)
	}
	return append(head, args...)
}
