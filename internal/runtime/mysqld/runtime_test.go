//go:build linux

package mysqld_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/database/mysql"
	"github.com/seatrial/seatrial/internal/host/sandbox"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
)

var local = mysqld.New(mysqld.Options{})

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const initScripts = "/docker-entrypoint-initdb.d"

func TestAServerKeepsTheImagesContractAcrossItsLife(t *testing.T) {
	t.Parallel()
	pod := mysqltest.NewPod(t, local, "--server-id", "7", "--gtid-mode=ON", "--enforce-gtid-consistency")
	pod.Spec.Env = []string{"HOSTNAME=db-0", "MYSQL_ROOT_PASSWORD_FILE=/secrets/root", "MYSQL_DATABASE=my_shop", "MYSQL_USER=clerk", "MYSQL_PASSWORD=till"}
	pod.Mount("/secrets", map[string]string{"root": "from a file\n"})
	pod.Mount("/etc/mysql/conf.d", map[string]string{
		"a.cnf":     "[mysqld]\nport = 3307\nmax_connections = 20\nserver_id = 1\n[client]\nport = 1",
		"b.cnf":     "[server]\nmax-connections = 30 # the later file wins",
		"notes.txt": "not an option file",
	})
	pod.Mount(initScripts, map[string]string{
		"1.sql":  "CREATE TABLE stock (id INT PRIMARY KEY);\n-- a comment\nINSERT INTO stock VALUES (1);",
		"2.sql":  "INSERT INTO stock VALUES (2);\nSET PERSIST super_read_only = ON;",
		"README": "ignored",
	})
	pod.Start().Expect(map[string]string{
		"SELECT CONCAT_WS(' ', @@server_id, @@port, @@max_connections, @@super_read_only)": "7 3307 30 1",
		"SELECT GROUP_CONCAT(id) FROM my_shop.stock":                                       "1,2",
		"SELECT SUBSTRING_INDEX(@@gtid_executed, ':', -1)":                                 "1-11",
		"SELECT CONVERT_TZ('2000-01-01', '+01:00', 'UTC')":                                 "1999-12-31 23:00:00",
	})
	if strings.Contains(pod.Output(), "temporary server") {
		t.Errorf("plain scripts took a start of their own:\n%s", pod.Output())
	}

	var out bytes.Buffer
	streams := cri.Streams{Out: &out, Err: new(bytes.Buffer)}
	for _, host := range []string{"localhost", "127.0.0.1"} {
		command := []string{"mysql", "-h", host, "-uclerk", "-ptill", "-N", "my_shop"}
		streams.In = strings.NewReader("SELECT COUNT(*) FROM stock")
		out.Reset()
		if code, err := pod.Exec(t.Context(), command, streams); err != nil && strings.Contains(err.Error(), "not installed") {
			t.Log(err)
		} else if code != 0 || err != nil || out.String() != "2\n" {
			t.Errorf("%v: exit code %d, %v, output %q, errors %q", command, code, err, &out, streams.Err)
		}
	}
	if _, err := pod.Exec(t.Context(), []string{"sh", "-c", "true"}, cri.Streams{}); !errors.As(err, new(cri.Unavailable)) || !strings.Contains(err.Error(), "--mysql container") {
		t.Errorf("a shell gives %v, want advice to use a container", err)
	}
	for _, command := range [][]string{{"sleep", "0"}, {"/bin/sh", "-c", "/bin/sleep 0"}} {
		if code, err := pod.Exec(t.Context(), command, cri.Streams{}); code != 0 || err != nil {
			t.Errorf("%q: exit code %d, %v", command, code, err)
		}
	}

	pod.SQL("SET GLOBAL read_only = OFF", "INSERT INTO my_shop.stock VALUES (3)")
	uuid := pod.Value("SELECT @@server_uuid")
	if err := pod.Freeze(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := mysql.Open(ctx, mysqld.Server{Endpoint: database.Endpoint{Address: pod.Address(), Dial: pod.Spec.Host.Dial}, User: "root"}); ctx.Err() == nil {
		t.Errorf("a frozen server answered: %v", err)
	}
	if err := pod.Kill(); err != nil || pod.AwaitExit() != 137 {
		t.Fatalf("killing gives %v and exit code %d, want 137", err, pod.ExitCode())
	}
	if code, err := pod.Exec(t.Context(), []string{"sleep", "600"}, cri.Streams{}); code != 137 || err != nil {
		t.Errorf("a sleep gives exit code %d and %v, want it killed with its container", code, err)
	}

	pod.Start().Expect(map[string]string{
		"SELECT GROUP_CONCAT(id) FROM my_shop.stock": "1,2,3",
		"SELECT @@server_uuid":                       uuid,
		"SELECT @@super_read_only":                   "1",
	})
	if err := pod.Terminate(); err != nil || pod.AwaitExit() != 0 {
		t.Fatalf("terminating gives %v and exit code %d, want 0", err, pod.ExitCode())
	}
}

func TestAScriptThatNeedsASessionRunsOnATemporaryServer(t *testing.T) {
	t.Parallel()
	pod := mysqltest.NewPod(t, local)
	pod.Mount(initScripts, map[string]string{"1.sql": `CREATE DATABASE d;
DELIMITER //
CREATE FUNCTION d.answer() RETURNS TEXT DETERMINISTIC BEGIN RETURN 'a;b'; END//
DELIMITER ;
SET GLOBAL max_connections = 11;`})
	pod.Start().Expect(map[string]string{"SELECT d.answer()": "a;b", "SELECT @@max_connections": "151"})
}

func TestAnEmptyServerClonesAnotherAndAsksToBeRestarted(t *testing.T) {
	t.Parallel()
	donor, recipient := mysqltest.NewPod(t, local), mysqltest.NewPod(t, local)
	for _, pod := range []*mysqltest.Pod{donor, recipient} {
		pod.Spec.Args = []string{"--plugin-load-add=mysql_clone.so", "--loose-clone-max-concurrency=1"}
		pod.Spec.Env = append(pod.Spec.Env, "MYSQLD_PARENT_PID=0")
		pod.Start()
	}
	if donor.Value("SELECT @@server_uuid") == recipient.Value("SELECT @@server_uuid") {
		t.Error("two new servers have the same UUID")
	}
	donor.SQL("CREATE DATABASE d", "CREATE TABLE d.t AS SELECT 42 AS n")
	recipient.SQL("SET GLOBAL clone_valid_donor_list = '"+donor.Address().String()+"'",
		"CLONE INSTANCE FROM root@'"+donor.Spec.BindIP.String()+"':3306 IDENTIFIED BY '"+mysqltest.RootPassword+"'")
	if code := recipient.AwaitExit(); code != 16 {
		t.Fatalf("exit code %d, want 16:\n%s", code, recipient.Output())
	}
	recipient.Start().Expect(map[string]string{"SELECT n FROM d.t": "42", "SELECT state FROM performance_schema.clone_status": "Completed"})
}

func TestAKillDuringInitialisationLeavesNoHalfMadeServer(t *testing.T) {
	t.Parallel()
	pod := mysqltest.NewPod(t, local)
	pod.Mount(initScripts, map[string]string{"1.sql": "CREATE DATABASE d;"})
	if err := pod.Launch(); err != nil {
		t.Fatal(err)
	}
	if err := pod.Kill(); err != nil || pod.AwaitExit() != 137 {
		t.Fatalf("killing gives %v and exit code %d, want 137", err, pod.ExitCode())
	}
	pod.Start().Expect(map[string]string{"SHOW DATABASES LIKE 'd'": "d"})
}

func TestWhereTheImageWouldFailTheContainerExitsAndSaysWhy(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]func(*mysqltest.Pod){
		"one of MYSQL_ROOT_PASSWORD": func(p *mysqltest.Pod) { p.Spec.Env = nil },
		"cannot be root":             func(p *mysqltest.Pod) { p.Spec.Env = append(p.Spec.Env, "MYSQL_USER=root") },
		"are both set":               func(p *mysqltest.Pod) { p.Spec.Env = append(p.Spec.Env, "MYSQL_ROOT_PASSWORD_FILE=/x") },
		"mounted read-only":          func(p *mysqltest.Pod) { p.Spec.Mounts[0].ReadOnly = true },
		"such as junk":               func(p *mysqltest.Pod) { _ = os.WriteFile(filepath.Join(p.Data, "junk"), nil, 0o600) },
		"a.cnf:1: the option comes":  func(p *mysqltest.Pod) { p.Mount("/etc/mysql/conf.d", map[string]string{"a.cnf": "port=1"}) },
		"no-such-option":             func(p *mysqltest.Pod) { p.Spec.Args = []string{"--no-such-option=1"} },
		"Unknown database 'nowhere'": func(p *mysqltest.Pod) {
			p.Mount(initScripts, map[string]string{"1.sql": "CREATE TABLE nowhere.t (id INT);"})
		},
	} {
		t.Run(want, func(t *testing.T) {
			pod := mysqltest.NewPod(t, local)
			change(pod)
			if err := pod.Launch(); err != nil {
				t.Fatal(err)
			}
			if code := pod.AwaitExit(); code != 1 || !strings.Contains(pod.Output(), want) {
				t.Errorf("exit code %d, want 1, with %q in:\n%s", code, want, pod.Output())
			}
		})
	}
}

func TestWhatNeedsTheRealImageIsAnErrorThatSaysSo(t *testing.T) {
	t.Parallel()
	shell := mysqltest.NewPod(t, local)
	shell.Spec.Command = []string{"bash", "-c", "exec mysqld"}
	script := mysqltest.NewPod(t, local)
	script.Mount(initScripts, map[string]string{"1.sh": "true"})
	for _, pod := range []*mysqltest.Pod{shell, script} {
		if err := pod.Launch(); err == nil || !strings.Contains(err.Error(), "--mysql container") {
			t.Errorf("got %v, want advice to use a container", err)
		}
	}
}

func TestAServerSeesItsPodsNamesHoweverDeepItsFilesLie(t *testing.T) {
	t.Parallel()
	if err := sandbox.Check(); err != nil {
		t.Skip(err)
	}
	deep := filepath.Join(t.TempDir(), strings.Repeat("deep", 30))
	hosts := filepath.Join(deep, "hosts")
	if err := errors.Join(os.Mkdir(deep, 0o700), os.WriteFile(hosts, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	pod := mysqltest.NewPod(t, local)
	pod.Spec.Mounts = append(pod.Spec.Mounts, cri.Mount{HostPath: hosts, Path: "/etc/hosts"}, cri.Mount{HostPath: deep, Path: "/run/mysqld"})
	// Such a statement is run through the socket.
	pod.Mount(initScripts, map[string]string{"1.sql": "DO 1"})
	pod.Start().Expect(map[string]string{"SELECT @@hostname": "db-0"})
}
