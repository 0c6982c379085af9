package mysqld

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// unfinishedMark lies in a data directory while it is being initialised. One that
// a kill interrupts is begun again, so that no verdict hangs on that timing.
const unfinishedMark = ".seatrial-initialising"

var (
	// layoutOptions change what --initialize writes, or whether it succeeds.
	layoutOptions = []string{
		"default-table-encryption", "early-plugin-load", "init-file", "innodb-data-file-path", "innodb-data-home-dir",
		"innodb-log-group-home-dir", "innodb-page-size", "innodb-undo-directory", "innodb-undo-tablespaces",
		"lower-case-table-names", "skip-auto-generate-certs", "auto-generate-certs",
	}
	// sessionOptions make an init-file behave unlike a client, or hide its errors.
	sessionOptions = []string{
		"autocommit", "default-time-zone", "init-file", "log-error", "log-error-services", "log-error-suppression-list",
		"skip-grant-tables", "super-read-only", "transaction-read-only",
	}
)

// prepare initialises the data directory if the entrypoint would. It returns the
// path of an init-file with which the server has to finish that, if any.
func (s *server) prepare(ctx context.Context) (initFile string, err error) {
	if !s.entrypoint {
		return "", nil
	}
	if err := s.discardUnfinished(); err != nil {
		return "", err
	}
	if info, err := os.Stat(filepath.Join(s.dataDir, "mysql")); err == nil && info.IsDir() {
		return "", nil
	}
	sessions, err := s.setUp()
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(s.dataDir)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return !ignoredByInitialize(e) }); i >= 0 {
		return "", refuse("cannot initialise the data directory, as it has files in it, such as %s", entries[i].Name())
	}

	if err := os.WriteFile(filepath.Join(s.dataDir, unfinishedMark), nil, 0o600); err != nil {
		return "", err
	}
	initFile, err = s.initialise(ctx, sessions)
	// What the image would leave half done stays so.
	if refused := (*refusal)(nil); initFile == "" && ctx.Err() == nil && (err == nil || errors.As(err, &refused)) {
		s.markFinished()
	}
	return initFile, err
}

func ignoredByInitialize(entry os.DirEntry) bool {
	return strings.HasPrefix(entry.Name(), ".") || entry.Name() == "lost+found"
}

func (s *server) markFinished() {
	_ = os.Remove(filepath.Join(s.dataDir, unfinishedMark))
}

func (s *server) discardUnfinished() error {
	if _, err := os.Stat(filepath.Join(s.dataDir, unfinishedMark)); err != nil {
		return nil
	}
	entries, err := os.ReadDir(s.dataDir)
	for _, entry := range slices.DeleteFunc(entries, ignoredByInitialize) {
		err = errors.Join(err, os.RemoveAll(filepath.Join(s.dataDir, entry.Name())))
	}
	return err
}

func (s *server) initialise(ctx context.Context, sessions []session) (initFile string, err error) {
	if err := s.createDataFiles(ctx); err != nil {
		return "", err
	}
	text, ok := asInitFile(sessions)
	if !ok || s.options.hasAny(sessionOptions...) {
		return "", s.runOnTemporaryServer(ctx, sessions)
	}
	initFile = filepath.Join(s.spec.Scratch, "init.sql")
	if err := os.WriteFile(initFile, []byte(text), 0o600); err != nil {
		return "", err
	}
	return initFile, nil
}

func (s *server) createDataFiles(ctx context.Context) error {
	unknown := slices.ContainsFunc(s.options, func(o option) bool { return !s.installation.knows(o) })
	if unknown || s.options.hasAny(layoutOptions...) {
		s.note("initialising the data directory")
		code, err := s.runToEnd(ctx, s.command(s.spec.Output, "--initialize-insecure", "--default-time-zone=SYSTEM"))
		if err == nil && code != 0 {
			return refuse("mysqld --initialize-insecure exited with %d", code)
		}
		return err
	}
	template, err := s.installation.template(ctx)
	if err != nil {
		return fmt.Errorf("making the data directory that new servers copy: %w", err)
	}
	return copyTree(template, s.dataDir)
}

// runOnTemporaryServer does as the image does: it starts a server without
// networking, runs the sessions through its socket and shuts it down.
func (s *server) runOnTemporaryServer(ctx context.Context, sessions []session) error {
	s.note("starting a temporary server")
	args, socket := []string{"--skip-networking", "--default-time-zone=SYSTEM"}, s.socket
	// A socket on a volume that has a disk is out of the harness's reach, unless it is named through socketDir.
	if own := filepath.Join(s.spec.Scratch, "s"); s.socketDir == nil && len(own) < maxSocketPath-len(".lock") {
		args, socket = append(args, "--socket="+own), own
	}
	temporary, err := s.spec.Host.Start(s.command(s.spec.Output, args...))
	if err != nil {
		return err
	}
	defer temporary.Kill()
	dial := func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", socket) }
	if !awaitGreeting(ctx, dial, temporary.Done()) {
		return errors.Join(ctx.Err(), refuse("the temporary server did not start"))
	}
	for _, session := range sessions {
		if err := runSession(ctx, socket, session); err != nil {
			return errors.Join(ctx.Err(), refuse("%s: %v", session.name, err))
		}
	}
	temporary.Terminate()
	select {
	case <-temporary.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func runSession(ctx context.Context, socket string, session session) error {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd = "unix", socket, "root", session.password
	config.DBName, config.Logger, config.MultiStatements = session.database, &mysql.NopLogger{}, true
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for i, statement := range session.statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("statement %d: %w", i+1, err)
		}
	}
	return nil
}
