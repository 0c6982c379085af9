package mysqld

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
)

// leanDefaults come before a container's own options, which override them. They
// save memory, disk and start-up time, and change no outcome of a statement or a
// crash. The character set is the image's, which not every build's is.
var leanDefaults = []string{
	"character-set-server=utf8mb4",
	"innodb-buffer-pool-size=32M",
	"innodb-buffer-pool-dump-at-shutdown=OFF",
	"innodb-buffer-pool-load-at-startup=OFF",
	"innodb-doublewrite-pages=4",
	"innodb-flush-method=fsync",
	"innodb-log-buffer-size=2M",
	"innodb-log-writer-threads=OFF",
	"innodb-purge-threads=1",
	"innodb-read-io-threads=1",
	"innodb-redo-log-capacity=8M",
	"innodb-use-native-aio=OFF",
	"innodb-write-io-threads=1",
	"mysqlx=OFF",
	"performance-schema-accounts-size=0",
	"performance-schema-digests-size=100",
	"performance-schema-error-size=0",
	"performance-schema-events-stages-history-long-size=0",
	"performance-schema-events-stages-history-size=0",
	"performance-schema-events-statements-history-long-size=0",
	"performance-schema-events-statements-history-size=1",
	"performance-schema-events-transactions-history-long-size=0",
	"performance-schema-events-transactions-history-size=1",
	"performance-schema-events-waits-history-long-size=0",
	"performance-schema-events-waits-history-size=0",
	"performance-schema-hosts-size=0",
	"performance-schema-users-size=0",
}

// installation is the local mysqld.
type installation struct {
	// path has no symbolic links: mysqld finds its plugins and messages from it.
	path string
	// version is such as "8.4.2", and series "8.4".
	version, series string
	// builtIn are the options that it knows without plugins.
	builtIn map[string]bool
}

var (
	versionLine = regexp.MustCompile(` Ver ((\d+\.\d+)\.\d+)`)
	optionHelp  = regexp.MustCompile(`(?m)^  (?:-., )?--([\w-]+)`)
)

func findInstallation(ctx context.Context, options tools.Options) (*installation, error) {
	path, err := tools.Find(ctx, tools.MySQLD, options)
	if err != nil {
		return nil, err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, fmt.Errorf("finding mysqld: %w", err)
	}
	var help bytes.Buffer
	code, err := proc.Run(ctx, proc.Spec{Path: path, Args: []string{"--no-defaults", "--verbose", "--help"}, Stdout: &help, Stderr: &help})
	if err != nil {
		return nil, fmt.Errorf("asking %s for its options: %w", path, err)
	}
	version := versionLine.FindStringSubmatch(help.String())
	if code != 0 || version == nil {
		return nil, fmt.Errorf("%s does not answer --help as MySQL does (exit code %d): %.300s", path, code, help.String())
	}
	found := &installation{path: path, version: version[1], series: version[2], builtIn: map[string]bool{}}
	for _, match := range optionHelp.FindAllStringSubmatch(help.String(), -1) {
		found.builtIn[strings.ReplaceAll(match[1], "_", "-")] = true
	}
	return found, nil
}

// knows reports whether --initialize, which loads no plugins, accepts an option.
func (i *installation) knows(o option) bool {
	name := o.name()
	for _, prefix := range []string{"", "skip-", "enable-", "disable-", "maximum-"} {
		if bare, ok := strings.CutPrefix(name, prefix); ok && i.builtIn[bare] {
			return true
		}
	}
	return o.loose()
}

const defaultsFile = "defaults.cnf"

// baseArgs writes the lean defaults into dir, and returns the arguments that make
// them mysqld's only option file. --no-defaults would also disable SET PERSIST.
func baseArgs(dir string) ([]string, error) {
	file := filepath.Join(dir, defaultsFile)
	// Being loose, one that a version lacks is passed over.
	if err := os.WriteFile(file, []byte("[mysqld]\nloose-"+strings.Join(leanDefaults, "\nloose-")+"\n"), 0o600); err != nil {
		return nil, err
	}
	args := []string{"--defaults-file=" + file}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	return args, nil
}
