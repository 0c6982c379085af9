// Package mysqltest runs containers of the mysql image for tests, with no node around them.
package mysqltest

import (
	"database/sql"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/database/mysql"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
)

// RootPassword is that of a new Pod.
const RootPassword = "root-password"

// limit is how long a container may take to become ready or to exit.
const limit = 2 * time.Minute

// Pod is one container and its volumes, across its restarts. Everything that goes wrong fails the test.
type Pod struct {
	// Spec may be changed before each start.
	Spec cri.Spec
	// Container is the latest start.
	cri.Container
	// Data is where /var/lib/mysql lies on the host.
	Data string

	t       testing.TB
	runtime cri.Runtime
	dir     string
	output  output
}

// NewPod returns a pod with addresses of its own, a root password and a data volume.
func NewPod(t testing.TB, runtime cri.Runtime, args ...string) *Pod {
	t.Helper()
	Need(t)
	p := &Pod{t: t, runtime: runtime}
	dir, remove, err := proc.Scratch()
	p.must(err)
	p.dir = dir
	t.Cleanup(func() { p.must(remove()) })
	host, err := networktest.Loopback(t).Attach("pod/db-0", nil)
	p.must(err)
	p.Spec = cri.Spec{
		Namespace: "test", Pod: "db-0", Name: "mysql", Image: "mysql:8.4", Args: args,
		Env: []string{"HOSTNAME=db-0", "MYSQL_ROOT_PASSWORD=" + RootPassword}, Output: &p.output,
	}
	p.Spec.Host, p.Spec.PodIP = host, host.Address()
	p.Spec.BindIP, err = host.BindAddress()
	p.must(err)
	p.Data = p.newDir()
	p.Spec.Mounts = []cri.Mount{{HostPath: p.Data, Path: "/var/lib/mysql"}}
	return p
}

func (p *Pod) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("%v\nthe container's output:\n%s", err, p.Output())
	}
}

func (p *Pod) newDir() string {
	p.t.Helper()
	dir, err := os.MkdirTemp(p.dir, "")
	p.must(err)
	p.must(os.Chmod(dir, 0o755))
	return dir
}

// Mount adds a read-only volume that holds the files.
func (p *Pod) Mount(path string, files map[string]string) {
	p.t.Helper()
	dir := p.newDir()
	for name, content := range files {
		p.must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	p.Spec.Mounts = append(p.Spec.Mounts, cri.Mount{HostPath: dir, Path: path, ReadOnly: true})
}

// Launch starts the container, which is killed when the test ends.
func (p *Pod) Launch() error {
	p.t.Helper()
	p.Spec.Scratch = p.newDir()
	started, err := p.runtime.Start(p.t.Context(), p.Spec)
	if err == nil {
		p.Container = started
		p.t.Cleanup(func() {
			// It may have exited already.
			_ = started.Kill()
			<-started.Done()
		})
	}
	return err
}

// Start launches the container and waits until it is ready.
func (p *Pod) Start() *Pod {
	p.t.Helper()
	p.must(p.Launch())
	p.awaitReady()
	return p
}

// awaitReady waits until the container is ready.
func (p *Pod) awaitReady() {
	p.t.Helper()
	select {
	case <-p.Ready():
	case <-p.Done():
		p.t.Fatalf("the container exited with %d:\n%s", p.ExitCode(), p.Output())
	case <-time.After(limit):
		p.t.Fatalf("the container is not ready:\n%s", p.Output())
	}
}

// AwaitExit waits until the container has exited, and returns its exit code.
func (p *Pod) AwaitExit() int {
	p.t.Helper()
	select {
	case <-p.Done():
	case <-time.After(limit):
		p.t.Fatalf("the container has not exited:\n%s", p.Output())
	}
	return p.ExitCode()
}

// Address is the server's private one.
func (p *Pod) Address() netip.AddrPort {
	return netip.AddrPortFrom(p.Spec.BindIP, mysqld.Port(p.Spec))
}

// Root connects to the server. The caller closes the result.
func (p *Pod) Root() *sql.DB {
	p.t.Helper()
	server, err := mysqld.ServerOf(p.Spec)
	p.must(err)
	db, err := mysql.Open(p.t.Context(), server)
	p.must(err)
	return db
}

// SQL runs statements as root, on one connection.
func (p *Pod) SQL(statements ...string) {
	p.t.Helper()
	db := p.Root()
	defer db.Close()
	for _, statement := range statements {
		_, err := db.ExecContext(p.t.Context(), statement)
		p.must(err)
	}
}

// Value returns the one value that a query gives.
func (p *Pod) Value(query string) string {
	p.t.Helper()
	db := p.Root()
	defer db.Close()
	var value sql.NullString
	p.must(db.QueryRowContext(p.t.Context(), query).Scan(&value))
	return value.String
}

// Expect checks the value of each query.
func (p *Pod) Expect(values map[string]string) {
	p.t.Helper()
	for query, want := range values {
		if got := p.Value(query); got != want {
			p.t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

// Output is all that the pod's containers have written.
func (p *Pod) Output() string {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return p.output.text.String()
}

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}
