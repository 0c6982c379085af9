package bench_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/database/mysql"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
)

// bareOptions make a server as durable as the operator's.
var bareOptions = strings.Fields(`--gtid-mode=ON --enforce-gtid-consistency=ON --sync-relay-log=1 --relay-log=relay
	--plugin-load-add=semisync_source.so;semisync_replica.so;mysql_clone.so`)

const barePassword = "bench"

var (
	bareEnv     = []string{"MYSQL_ROOT_PASSWORD=" + barePassword, "MYSQL_INITDB_SKIP_TZINFO=1"}
	bareRuntime = mysqld.New(mysqld.Options{})
)

// A bareServer is a mysqld with no pod around it, and one open connection to it.
type bareServer struct {
	host      network.Host
	address   netip.Addr
	container cri.Container
	db        *sql.DB
}

func (s *bareServer) run(b *testing.B, statements ...string) {
	b.Helper()
	for _, statement := range statements {
		if _, err := s.db.ExecContext(b.Context(), statement); err != nil {
			b.Fatalf("%s: %v", statement, err)
		}
	}
}

func (s *bareServer) value(b *testing.B, query string) (value string) {
	b.Helper()
	if err := s.db.QueryRowContext(b.Context(), query).Scan(&value); err != nil {
		b.Fatalf("%s: %v", query, err)
	}
	return value
}

func (s *bareServer) stop() {
	if s.db != nil {
		_ = s.db.Close()
	}
	if s.container != nil {
		_ = s.container.Kill()
		<-s.container.Done()
	}
}

func (s *bareServer) start(b *testing.B, dir string, id int) (err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	s.container, err = bareRuntime.Start(b.Context(), cri.Spec{
		Image: "mysql", Env: bareEnv, Host: s.host, BindIP: s.address, Scratch: dir,
		Args: append([]string{fmt.Sprint("--server-id=", id)}, bareOptions...),
	})
	if err != nil {
		return err
	}
	select {
	case <-s.container.Ready():
		return nil
	case <-s.container.Done():
		return fmt.Errorf("mysqld exited with %d", s.container.ExitCode())
	}
}

func bareFailover(b *testing.B) (times failoverTimes) {
	b.Helper()
	scratch, remove, err := proc.Scratch()
	if err != nil {
		b.Fatal(err)
	}
	fabric := networktest.Loopback(b)
	var servers [3]bareServer
	var errs [3]error
	defer func() {
		for i := range servers {
			servers[i].stop()
		}
		if err := remove(); err != nil {
			b.Error(err)
		}
	}()
	for i := range servers {
		if servers[i].host, err = fabric.Attach(history.PodParty(fmt.Sprint(i)), nil); err == nil {
			servers[i].address, err = servers[i].host.BindAddress()
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	times.start = timed(func() {
		var starting sync.WaitGroup
		for i := range servers {
			starting.Go(func() { errs[i] = servers[i].start(b, filepath.Join(scratch, fmt.Sprint(i)), i+1) })
		}
		starting.Wait()
	})
	if err := errors.Join(errs[:]...); err != nil {
		b.Fatal(err)
	}
	for i := range servers {
		server := mysqld.Server{Endpoint: database.Endpoint{Address: netip.AddrPortFrom(servers[i].address, 3306), Dial: network.DialLoopback}, User: "root", Password: barePassword}
		if servers[i].db, err = mysql.Open(b.Context(), server); err != nil {
			b.Fatal(err)
		}
	}

	old, next, other := &servers[0], &servers[1], &servers[2]
	const semiSync = "SET GLOBAL rpl_semi_sync_source_timeout = 3600000, GLOBAL rpl_semi_sync_source_enabled = ON"
	follow := func(source *bareServer) string {
		return fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_USER = 'root', SOURCE_PASSWORD = 'bench', GET_SOURCE_PUBLIC_KEY = 1", source.address)
	}
	for _, replica := range []*bareServer{next, other} {
		replica.run(b, "SET GLOBAL super_read_only = ON, GLOBAL rpl_semi_sync_replica_enabled = ON", follow(old)+", SOURCE_AUTO_POSITION = 1", "START REPLICA")
	}
	old.run(b, semiSync, "CREATE DATABASE app", "CREATE TABLE app.t (id INT PRIMARY KEY)", "INSERT INTO app.t VALUES (1)")
	for _, replica := range []*bareServer{next, other} {
		replica.run(b, "DO WAIT_FOR_EXECUTED_GTID_SET(CONCAT((SELECT source_uuid FROM performance_schema.replication_connection_status), ':1-3'), 60)")
	}

	old.stop()
	times.repair = timed(func() {
		const apply = "DO WAIT_FOR_EXECUTED_GTID_SET((SELECT received_transaction_set FROM performance_schema.replication_connection_status), 60)"
		next.run(b, "STOP REPLICA IO_THREAD", apply)
		other.run(b, "STOP REPLICA IO_THREAD", apply)
		// The successor must hold all that the other replica does, and may serve only once the reverse is true too.
		const executed = "SELECT @@GLOBAL.gtid_executed"
		if ours, theirs := next.value(b, executed), other.value(b, executed); ours != theirs {
			b.Fatalf("the replicas have executed %s and %s", ours, theirs)
		}
		next.run(b, "STOP REPLICA", "RESET REPLICA ALL", semiSync)
		other.run(b, follow(next), "START REPLICA IO_THREAD")
		next.run(b, "SET GLOBAL read_only = OFF", "INSERT INTO app.t VALUES (2)")
	})
	return times
}
