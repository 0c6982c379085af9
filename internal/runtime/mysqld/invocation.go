package mysqld

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/runtime/cri"
)

const defaultPort = 3306

// invocation is what a container asks of the image.
type invocation struct {
	// entrypoint is false if the container starts mysqld itself, which then gets no initialisation.
	entrypoint bool
	// options are those of the option files and then of the command line, with the container's paths.
	options options
}

// serverArgs returns the words that mysqld gets, and whether the entrypoint
// prepares for it. ok is false if the container runs some other program.
func serverArgs(spec cri.Spec) (args []string, entrypoint, ok bool) {
	words := slices.Concat(spec.Command, spec.Args)
	if len(spec.Command) > 0 && path.Base(words[0]) != "docker-entrypoint.sh" {
		return words[1:], false, path.Base(words[0]) == "mysqld"
	}
	if len(spec.Command) > 0 {
		words = words[1:]
	}
	if len(words) == 0 || strings.HasPrefix(words[0], "-") {
		return words, true, true
	}
	// The entrypoint prepares only for this very spelling.
	return words[1:], words[0] == "mysqld", path.Base(words[0]) == "mysqld"
}

// IsServer reports whether a container's command is mysqld, directly or through
// the entrypoint, so that further arguments are options to the server.
func IsServer(spec cri.Spec) bool {
	_, _, ok := serverArgs(spec)
	return ok
}

// Port returns the port on which a container's server listens, as far as its
// command line and its mounted option files tell.
func Port(spec cri.Spec) uint16 { return visibleOptions(spec).port() }

// Option returns the value that a container's command line and its mounted option
// files give to an option such as "bind-address", or "".
func Option(spec cri.Spec, name string) string { return visibleOptions(spec).value(name, "") }

func visibleOptions(spec cri.Spec) options {
	args, _, ok := serverArgs(spec)
	if !ok {
		args = nil
	}
	// A server with unreadable options exits and listens nowhere.
	all, _ := readOptions(spec, args, "")
	return all
}

func (all options) port() uint16 {
	port, err := strconv.ParseUint(all.value("port", ""), 10, 16)
	if err != nil || port == 0 {
		return defaultPort
	}
	return uint16(port)
}

// parseInvocation reads a container's command line and option files. series is the server's, such as "8.4".
func parseInvocation(spec cri.Spec, series string) (invocation, error) {
	args, entrypoint, ok := serverArgs(spec)
	if !ok {
		return invocation{}, fmt.Errorf("a local MySQL server can stand in for mysqld and docker-entrypoint.sh, but not for %q: "+
			"give the container another runtime in `pods`, or use --mysql container", slices.Concat(spec.Command, spec.Args)[0])
	}
	all, err := readOptions(spec, args, series)
	if all.hasAny("help", "version", "print-defaults", "-V", "-?") {
		entrypoint = false
	}
	return invocation{entrypoint: entrypoint, options: all}, err
}

func readOptions(spec cri.Spec, args []string, series string) (options, error) {
	// The options that choose option files count only at the head of the command line.
	given := parseArgs(args)
	var choice options
	for len(given) > 0 && given[:1].hasAny("no-defaults", "defaults-file", "defaults-extra-file", "defaults-group-suffix") {
		choice, given = append(choice, given[0]), given[1:]
	}
	if choice.hasAny("no-defaults") {
		return append(options{{spelling: "persisted-globals-load", value: "OFF", valued: true}}, given...), nil
	}

	reader := optionReader{files: newFilesystem(spec), groups: []string{"mysqld", "server", "mysqld-" + series}}
	if suffix := choice.value("defaults-group-suffix", ""); suffix != "" {
		for _, group := range reader.groups {
			reader.groups = append(reader.groups, group+suffix)
		}
	}
	only, extra := choice.value("defaults-file", ""), choice.value("defaults-extra-file", "")
	names := []string{only}
	if only == "" {
		names = []string{"/etc/my.cnf", "/etc/mysql/my.cnf", "/usr/etc/my.cnf"}
		if home := lookUp(spec.Env, "MYSQL_HOME"); home != "" {
			names = append(names, path.Join(home, "my.cnf"))
		}
		if extra != "" {
			names = append(names, extra)
		}
	}
	for _, name := range names {
		if err := reader.read(name, name == only || name == extra, 0); err != nil {
			return given, err
		}
	}
	return append(reader.options, given...), nil
}
