package mysqld

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/sandbox"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// maxSocketPath is what fits a sockaddr_un everywhere.
const maxSocketPath = 103

// server is one container's invocation, translated for the host.
type server struct {
	invocation
	installation *installation
	spec         cri.Spec
	files        filesystem
	env          []string
	args         []string
	// dataDir and socket are paths on the host.
	dataDir, socket string
	// socketInside is the socket's path in the container.
	socketInside string
	// socketDir is open while a socket with too long a path is named through it.
	socketDir *os.File
	// box is nil if the server sees the host's names.
	box *sandbox.Box
}

var imageSeries = regexp.MustCompile(`:(\d+\.\d+)[^/]*$`)

func newServer(found *installation, spec cri.Spec) (*server, error) {
	// Outside a network of its own, any other address would open the server to other machines.
	if _, private := spec.Host.(network.PrivateHost); !private && !spec.BindIP.IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address", spec.BindIP)
	}
	s := &server{installation: found, spec: spec, files: newFilesystem(spec), env: spec.Env}
	if err := s.files.unpack(); err != nil {
		return nil, err
	}
	var err error
	if s.invocation, err = parseInvocation(spec, found.series); err != nil {
		return nil, err
	}
	if tag := imageSeries.FindStringSubmatch(spec.Image); tag != nil && tag[1] != found.series {
		s.note("the local MySQL %s stands in for the image %s", found.version, spec.Image)
	}
	dataDir := s.options.value("datadir", imageDataDir)
	if m, _ := s.files.mountOf(dataDir); m.ReadOnly {
		return nil, refuse("the data directory %s is mounted read-only", dataDir)
	}
	s.dataDir = s.files.host(dataDir)
	socket := s.options.value("socket", imageDataDir+"/mysql.sock")
	if !path.IsAbs(socket) {
		socket = path.Join(dataDir, socket)
	}
	s.socket, s.socketInside = s.files.host(socket), socket

	if s.entrypoint {
		if s.env, err = Environment(spec); err != nil {
			return nil, err
		}
		if err := s.makeDirectories(); err != nil {
			return nil, refuse("cannot create the server's directories: %v", err)
		}
	}
	if s.args, err = baseArgs(spec.Scratch); err != nil {
		return nil, err
	}
	if err := s.makeBox(); err != nil {
		return nil, err
	}
	if len(s.socket) >= maxSocketPath-len("x.lock") {
		if s.socketDir, err = os.Open(filepath.Dir(s.socket)); err != nil {
			return nil, refuse("cannot create the socket %s: %v", socket, errors.Unwrap(err))
		}
		s.socket = fmt.Sprintf("/proc/%d/fd/%d/%s", os.Getpid(), s.socketDir.Fd(), filepath.Base(s.socket))
	}
	socket = s.socket
	if s.socketDir != nil {
		// From a box, the harness's descriptors are out of reach. The server has the directory as its input.
		socket = "/proc/self/fd/0/" + filepath.Base(socket)
	}
	s.args = append(s.args, s.placedArgs(s.files.host, socket)...)
	if bind := s.options.value("bind-address", "*"); !s.reachesPod(bind) {
		s.note("with bind-address=%s the server cannot be reached at the pod's address", bind)
	}
	return s, nil
}

// release frees what the server holds once its last process has ended.
func (s *server) release() {
	if s.socketDir != nil {
		_ = s.socketDir.Close()
	}
}

func (s *server) note(format string, args ...any) {
	fmt.Fprintf(s.spec.Output, "[Note] [Entrypoint]: "+format+"\n", args...)
}

// makeDirectories creates those that the entrypoint does. Any other must exist already.
func (s *server) makeDirectories() error {
	dirs := []string{s.dataDir, filepath.Dir(s.socket)}
	for _, name := range []string{"general-log-file", "keyring-file-data", "pid-file", "slow-query-log-file"} {
		if file := s.options.value(name, ""); path.IsAbs(file) {
			dirs = append(dirs, s.files.host(path.Dir(file)))
		}
	}
	if dir := s.options.value("secure-file-priv", ""); path.IsAbs(dir) {
		dirs = append(dirs, s.files.host(dir))
	}
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o750); err != nil {
			return err
		}
	}
	return nil
}

// placedArgs returns the container's options with its paths where place puts them, and with its own address.
func (s *server) placedArgs(place func(string) string, socket string) []string {
	// An empty secure-file-priv would let SQL write anywhere on the host.
	args := []string{"--tmpdir=" + place("/tmp"), "--secure-file-priv=" + place("/var/lib/mysql-files")}
	for _, o := range s.options {
		_, mounted := s.files.mountOf(o.value)
		switch name := o.name(); {
		case slices.Contains([]string{"user", "datadir", "socket", "bind-address"}, name):
			continue
		case slices.Contains([]string{"basedir", "plugin-dir", "lc-messages-dir", "character-sets-dir"}, name) && !mounted:
			continue
		case name == "admin-address" && o.value != "":
			o.value = s.spec.BindIP.String()
		case name == "secure-file-priv" && o.value == "":
			o.value, o.valued = place("/"), true
		case name == "tmpdir" || name == "innodb-directories":
			o.value = pathList.ReplaceAllStringFunc(o.value, place)
		case isPath(o.value):
			o.value = place(o.value)
		}
		args = append(args, o.words()...)
	}
	bind := s.spec.BindIP.String()
	// Where ports are the pod's own, its other containers may dial 127.0.0.1.
	if _, private := s.spec.Host.(network.PrivateHost); private {
		bind = "*"
	}
	args = append(args, "--datadir="+place(s.options.value("datadir", imageDataDir)), "--socket="+socket,
		"--bind-address="+bind, "--loose-mysqlx-bind-address="+bind, "--loose-mysqlx-socket="+socket+"x")
	if !s.reachesPod(s.options.value("bind-address", "*")) {
		args = append(args, "--skip-networking")
	}
	return args
}

var pathList = regexp.MustCompile(`/[^:;]*`)

func isPath(value string) bool {
	return path.IsAbs(value) && !strings.HasPrefix(value, "/*") && !slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, value)
}

// reachesPod reports whether a bind-address is more than the container's own loopback.
func (s *server) reachesPod(bind string) bool {
	return slices.ContainsFunc(strings.Split(bind, ","), func(host string) bool {
		addr, err := netip.ParseAddr(host)
		if err != nil {
			return host != "localhost"
		}
		return !addr.IsLoopback() || addr == s.spec.PodIP || addr == s.spec.BindIP
	})
}

func (s *server) address() netip.AddrPort {
	return netip.AddrPortFrom(s.spec.BindIP, s.options.port())
}

// command describes a run of mysqld with further arguments.
func (s *server) command(output io.Writer, args ...string) proc.Spec {
	command := proc.Spec{
		Path: s.installation.path, Args: slices.Concat(s.args, args),
		Env: s.hostEnv(), Dir: s.files.root, Stdout: output, Stderr: output,
	}
	if s.socketDir != nil {
		command.Stdin = s.socketDir
	}
	if s.box != nil {
		return s.box.Wrap(command)
	}
	return command
}

// serverEnv is the container's environment without what would lead to the host's files.
func (s *server) serverEnv() []string {
	env := slices.DeleteFunc(slices.Clone(s.env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "LD_") || slices.Contains([]string{"HOME", "TMPDIR", "MYSQL_HOME", "MYSQL_HOST", "MYSQL_TCP_PORT", "MYSQL_UNIX_PORT"}, name)
	})
	if lookUp(env, "TZ") == "" {
		env = append(env, "TZ=UTC")
	}
	return env
}

// hostEnv is serverEnv for a program that runs on the host.
func (s *server) hostEnv() []string {
	env := s.serverEnv()
	// RESTART and CLONE exit with 16 only if this names the server's parent, which in a container is 0.
	if lookUp(env, "MYSQLD_PARENT_PID") == "0" {
		env = append(env, fmt.Sprintf("MYSQLD_PARENT_PID=%d", os.Getpid()))
	}
	return append(env, "HOME="+s.files.root)
}
