package mysqld

import (
	"compress/bzip2"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// session is statements that the entrypoint runs on one connection, as root.
type session struct {
	name string
	// password is root's at that point.
	password, database string
	statements         []string
}

// setUp returns what the entrypoint runs on a new data directory.
func (s *server) setUp() ([]session, error) {
	get := func(name string) string { return lookUp(s.env, name) }
	password, user, database := get("MYSQL_ROOT_PASSWORD"), get("MYSQL_USER"), get("MYSQL_DATABASE")
	switch {
	case password == "" && get("MYSQL_ALLOW_EMPTY_PASSWORD") == "" && get("MYSQL_RANDOM_ROOT_PASSWORD") == "":
		return nil, refuse("the data directory is new, so one of MYSQL_ROOT_PASSWORD, MYSQL_ALLOW_EMPTY_PASSWORD and MYSQL_RANDOM_ROOT_PASSWORD must be set")
	case user == "root":
		return nil, refuse("MYSQL_USER names an ordinary user and cannot be root")
	case get("MYSQL_RANDOM_ROOT_PASSWORD") != "":
		password = rand.Text()
		s.note("GENERATED ROOT PASSWORD: %s", password)
	}

	var sessions []session
	if get("MYSQL_INITDB_SKIP_TZINFO") == "" {
		sessions = append(sessions, session{name: "the time zones", statements: timeZoneStatements})
	}
	sessions = append(sessions, session{name: "the root account", statements: rootStatements(get("MYSQL_ROOT_HOST"), password)})

	// As in the image, values go into the statements unescaped.
	accounts := session{name: "MYSQL_DATABASE and MYSQL_USER", password: password}
	if database != "" {
		accounts.statements = append(accounts.statements, "CREATE DATABASE IF NOT EXISTS `"+database+"`")
	}
	if userPassword := get("MYSQL_PASSWORD"); user != "" && userPassword != "" {
		accounts.statements = append(accounts.statements, fmt.Sprintf("CREATE USER '%s'@'%%' IDENTIFIED BY '%s'", user, userPassword))
		if database != "" {
			accounts.statements = append(accounts.statements, fmt.Sprintf("GRANT ALL ON `%s`.* TO '%s'@'%%'", strings.ReplaceAll(database, "_", `\_`), user))
		}
	} else if user != "" || userPassword != "" {
		s.note("no user is created, as that takes both MYSQL_USER and MYSQL_PASSWORD")
	}
	sessions = append(sessions, accounts)

	names, err := s.files.list(scriptDir)
	if err != nil {
		return nil, refuse("cannot read %s: %v", scriptDir, err)
	}
	for _, name := range names {
		script, err := s.readScript(name)
		if err != nil {
			return nil, err
		}
		sessions = append(sessions, session{name: name, password: password, database: database, statements: splitStatements(script)})
	}
	if get("MYSQL_ONETIME_PASSWORD") != "" {
		sessions = append(sessions, session{name: "MYSQL_ONETIME_PASSWORD", password: password, statements: []string{"ALTER USER 'root'@'%' PASSWORD EXPIRE"}})
	}
	return slices.DeleteFunc(sessions, func(s session) bool { return len(s.statements) == 0 }), nil
}

// timeZoneStatements load UTC alone, but in as many logged transactions as the
// image takes for all zones. Operators have to reckon with their GTIDs.
var timeZoneStatements = []string{
	"TRUNCATE TABLE mysql.time_zone",
	"TRUNCATE TABLE mysql.time_zone_name",
	"TRUNCATE TABLE mysql.time_zone_transition",
	"TRUNCATE TABLE mysql.time_zone_transition_type",
	"START TRANSACTION",
	"INSERT INTO mysql.time_zone VALUES (1, 'N')",
	"INSERT INTO mysql.time_zone_name VALUES ('UTC', 1), ('Etc/UTC', 1)",
	"INSERT INTO mysql.time_zone_transition_type VALUES (1, 0, 0, 0, 'UTC')",
	"COMMIT",
}

func rootStatements(host, password string) []string {
	statements := []string{
		"SET autocommit = 1",
		"SET sql_log_bin = 0",
		fmt.Sprintf("ALTER USER 'root'@'localhost' IDENTIFIED BY '%s'", password),
	}
	if host == "" {
		host = "%"
	}
	if host != "localhost" {
		statements = append(statements,
			fmt.Sprintf("CREATE USER 'root'@'%s' IDENTIFIED BY '%s'", host, password),
			fmt.Sprintf("GRANT ALL ON *.* TO 'root'@'%s' WITH GRANT OPTION", host))
	}
	return statements
}

// readScript returns the SQL in an init script; none if the image ignores the file.
func (s *server) readScript(name string) (string, error) {
	var decode func(io.Reader) (io.Reader, error)
	switch ends := func(suffix string) bool { return strings.HasSuffix(name, suffix) }; {
	case ends(".sql"):
		decode = func(r io.Reader) (io.Reader, error) { return r, nil }
	case ends(".sql.gz"):
		decode = func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }
	case ends(".sql.bz2"):
		decode = func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }
	case ends(".sh"), ends(".sql.xz"), ends(".sql.zst"):
		return "", fmt.Errorf("%s: a local MySQL server runs .sql, .sql.gz and .sql.bz2 init scripts; others need --mysql container", name)
	default:
		s.note("ignoring %s", name)
		return "", nil
	}
	file, err := os.Open(s.files.host(name))
	if err != nil {
		return "", refuse("cannot read %s: %v", name, err)
	}
	defer file.Close()
	reader, err := decode(file)
	if err != nil {
		return "", refuse("cannot read %s: %v", name, err)
	}
	script, err := io.ReadAll(reader)
	if err != nil {
		return "", refuse("cannot read %s: %v", name, err)
	}
	return string(script), nil
}

var (
	// lastingStatement matches statements whose whole effect is in the data directory.
	lastingStatement = regexp.MustCompile(`(?i)^((CREATE|ALTER|DROP)\s+(USER|ROLE|DATABASE|SCHEMA|TABLE)\s|SET\s+DEFAULT\s+ROLE\s|GRANT\s|REVOKE\s|INSERT\s+INTO\s+[^@]*$|TRUNCATE\s|FLUSH\s+PRIVILEGES$|` +
		`SET\s+(@@SESSION\.|@@|SESSION\s+)?(sql_log_bin\s*=\s*\w+|autocommit\s*=\s*1)$)`)
	persistStatement = regexp.MustCompile(`(?i)^SET\s+(PERSIST\s+|@@PERSIST\.)[^,]*$`)
	// plainText is what an init-file's reader, which goes by lines and has its own
	// idea of quotes, comments and character sets, is sure to take as a client would.
	plainText = regexp.MustCompile("^([\\s\\w@%.,=*()+:!?<>$]|'[ -&(-:<-\\[\\]-~]*'|`[\\w$ -]*`)*$")
)

// maxInitFileStatement is well within the longest statement that an init-file may hold.
const maxInitFileStatement = 16 << 10

// asInitFile returns the sessions as one init-file. ok is false if a server that
// ran it might differ from one that ran the sessions and was then restarted.
func asInitFile(sessions []session) (text string, ok bool) {
	var file strings.Builder
	persisted := false
	for _, session := range sessions {
		file.WriteString("SET sql_log_bin = 1;\n")
		if session.database != "" {
			fmt.Fprintf(&file, "USE `%s`;\n", session.database)
		}
		for _, statement := range session.statements {
			switch {
			case len(statement) > maxInitFileStatement || !plainText.MatchString(strings.ReplaceAll(statement, `\_`, "_")):
				return "", false
			case persistStatement.MatchString(statement):
				persisted = true
			// An init-file is exempt from super_read_only, which may just have been persisted.
			case persisted, !lastingStatement.MatchString(statement) && !slices.Contains(timeZoneStatements, statement):
				return "", false
			}
			file.WriteString(statement + ";\n")
		}
	}
	return file.String(), true
}
