package mysqld

import (
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/runtime/cri"
)

func TestScriptsSplitAsInTheMySQLClient(t *testing.T) {
	for script, want := range map[string][]string{
		"":                                     nil,
		"a; b;;\n c":                           {"a", "b", "c"},
		"a ';' \";\" `;`; b":                   {"a ';' \";\" `;`", "b"},
		`a 'it\'s;' 'so'';'; b`:                {`a 'it\'s;' 'so'';'`, "b"},
		"-- x;\n# y;\n/* z; */ a; --":          {"a"},
		"a -- it's;\n b; c --1; d":             {"a -- it's;\n b", "c --1", "d"},
		"/*!40101 SET x = 1 */; a":             {"/*!40101 SET x = 1 */", "a"},
		"delimiter $$\na; b$$\nDELIMITER ;\nc": {"a; b", "c"},
		"a 'never closed; b":                   {"a 'never closed; b"},
	} {
		if diff := cmp.Diff(want, splitStatements(script)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", script, diff)
		}
	}
}

func TestOnlyStatementsThatLastGoIntoAnInitFile(t *testing.T) {
	for script, want := range map[string]bool{
		"CREATE USER 'a'@'%' IDENTIFIED BY 'b'; GRANT ALL ON *.* TO a": true,
		"SET sql_log_bin=0; SET PERSIST super_read_only=ON":            true,
		"SET PERSIST super_read_only=ON; CREATE DATABASE d":            false,
		"SET GLOBAL read_only=ON":                                      false,
		"INSERT INTO t VALUES (@@server_id)":                           false,
		"INSERT INTO t VALUES ('a;b')":                                 false,
		"INSERT INTO t VALUES ('é')":                                   false,
		"CREATE TEMPORARY TABLE t (id INT)":                            false,
	} {
		if _, got := asInitFile([]session{{statements: splitStatements(script)}}); got != want {
			t.Errorf("%q: got %t, want %t", script, got, want)
		}
	}
}

func TestOptionLinesAreReadAsMysqldDoes(t *testing.T) {
	for line, want := range map[string]string{
		"skip_name_resolve":            "--skip_name_resolve",
		"port = 3307 # not the usual":  "--port=3307",
		`init_connect = "SET a = '#'"`: "--init_connect=SET a = '#'",
		`sql_mode = ''`:                "--sql_mode=",
		`x = "a\"b\\c\n"`:              "--x=a\"b\\c\n",
	} {
		if got := parseOptionLine(line).words(); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func specWith(t *testing.T, optionFile string, args ...string) cri.Spec {
	config := filepath.Join(t.TempDir(), "my.cnf")
	if err := os.WriteFile(config, []byte(optionFile), 0o600); err != nil {
		t.Fatal(err)
	}
	return cri.Spec{
		Args: args, Scratch: t.TempDir(), Output: io.Discard, BindIP: netip.MustParseAddr("127.9.0.2"),
		Mounts: []cri.Mount{{HostPath: config, Path: "/etc/mysql/conf.d/my.cnf", ReadOnly: true}},
	}
}

func TestThePortComesFromTheLastOptionThatSetsIt(t *testing.T) {
	for want, spec := range map[uint16]cri.Spec{
		3306: specWith(t, "[client]\nport=1"),
		3307: specWith(t, "[mysqld]\nport=3307"),
		3308: specWith(t, "[mysqld]\nport=3307", "mysqld", "-P3308"),
		3309: specWith(t, "[mysqld]\nport=3307", "--port", "3309"),
	} {
		if got := Port(spec); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestNoOptionLeadsToTheHostsFilesOrAddresses(t *testing.T) {
	spec := specWith(t, "[mysqld]\nlog-error=/var/log/../../../etc/x\nbind-address=0.0.0.0\nadmin-address=0.0.0.0\nsecure-file-priv=\ntmpdir=/tmp:/var/tmp",
		"--log-bin", "/var/lib/mysql/bin", "-h/data")
	s, err := newServer(&installation{series: "8.4"}, spec)
	if err != nil {
		t.Fatal(err)
	}
	defer s.release()
	root := filepath.Join(spec.Scratch, "root")
	given := parseArgs(s.args)
	for name, want := range map[string]string{
		"log-error": root + "/etc/x", "log-bin": root + "/var/lib/mysql/bin", "datadir": root + "/data",
		"secure-file-priv": root, "tmpdir": root + "/tmp:" + root + "/var/tmp",
		"bind-address": "127.9.0.2", "admin-address": "127.9.0.2", "mysqlx-bind-address": "127.9.0.2",
	} {
		if got := given.value(name, ""); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	spec.BindIP = netip.IPv4Unspecified()
	if _, err := newServer(&installation{}, spec); err == nil || !strings.Contains(err.Error(), "not a loopback address") {
		t.Errorf("an address beyond loopback gives %v", err)
	}
}

func FuzzSplitStatements(f *testing.F) {
	f.Add("DELIMITER //\na '\\'' /* b */ -- c\n//")
	f.Fuzz(func(t *testing.T, script string) {
		for _, statement := range splitStatements(script) {
			if !strings.Contains(script, statement) {
				t.Errorf("%q is no part of %q", statement, script)
			}
		}
	})
}
