package podman

import (
	_ "embed"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
)

//go:embed entrypoint.sh
var entrypointScript string

// imagePrograms are copied from the host's PATH, for the entrypoint and for the scenarios.
var imagePrograms = []string{"bash", "sh", "cat", "chown", "id", "setpriv", "sleep", "mysql"}

// imageFiles put the server's files where the stock image has them.
var imageFiles = map[string]string{
	"/etc/passwd": "root:x:0:0::/root:/bin/sh\nmysql:x:999:999::/var/lib/mysql:/bin/sh\n",
	"/etc/group":  "root:x:0:\nmysql:x:999:\n",
	"/etc/my.cnf": `[mysqld]
datadir=/var/lib/mysql
socket=/var/run/mysqld/mysqld.sock
pid-file=/var/run/mysqld/mysqld.pid
secure-file-priv=NULL
skip-name-resolve
host-cache-size=0
[client]
socket=/var/run/mysqld/mysqld.sock
!includedir /etc/mysql/conf.d/
`,
}

// imageConfig has the stock image's volume and ports, as engines and testcontainers act on both.
var imageConfig = []string{
	`ENTRYPOINT ["docker-entrypoint.sh"]`, `CMD ["mysqld"]`, "ENV PATH=/usr/local/bin:/bin",
	"VOLUME /var/lib/mysql", "EXPOSE 3306", "EXPOSE 33060",
}

// importImage makes mysql:8.4 of the host's programs. env configures podman.
func importImage(t *testing.T, env []string) {
	t.Helper()
	root := rootFS{t, t.TempDir()}
	root.fill()
	archive := filepath.Join(t.TempDir(), "image.tar")
	_, err := proc.Output(t.Context(), proc.Spec{Path: "tar", Args: []string{"--mode=go+rX", "-C", root.dir, "-cf", archive, "."}})
	must(t, err)
	args := []string{"import"}
	for _, change := range imageConfig {
		args = append(args, "--change", change)
	}
	_, err = proc.Output(t.Context(), proc.Spec{Path: "podman", Args: append(args, archive, "docker.io/library/mysql:8.4"), Env: env})
	must(t, err)
}

// rootFS is an image's files. What comes from the host keeps its path, by which a program finds its libraries.
type rootFS struct {
	t   *testing.T
	dir string
}

func (r rootFS) fill() {
	for _, dir := range []string{"/bin", "/etc/mysql/conf.d", "/docker-entrypoint-initdb.d"} {
		must(r.t, os.MkdirAll(r.dir+dir, 0o755))
	}
	for _, dir := range []string{"/tmp", "/var/lib/mysql", "/var/run/mysqld"} {
		must(r.t, os.MkdirAll(r.dir+dir, 0o755))
		must(r.t, os.Chmod(r.dir+dir, 0o777|fs.ModeSticky))
	}
	for name, content := range imageFiles {
		r.write(name, []byte(content), 0o644)
	}
	r.write("/usr/local/bin/docker-entrypoint.sh", []byte(entrypointScript), 0o755)
	for _, name := range imagePrograms {
		path, err := exec.LookPath(name)
		must(r.t, err)
		r.addProgram(name, path)
	}

	server, err := tools.Find(r.t.Context(), tools.MySQLD, tools.Options{})
	must(r.t, err)
	prefix := filepath.Dir(filepath.Dir(r.addProgram("mysqld", server)))
	for _, pattern := range []string{"lib/plugin/semisync_*.so", "lib/plugin/mysql_clone.so", "lib/plugin/component_reference_cache.so", "share/mysql/english/*"} {
		files, err := filepath.Glob(filepath.Join(prefix, pattern))
		must(r.t, err)
		for _, file := range files {
			r.copy(file)
		}
	}
}

// library is a path in the output of ldd.
var library = regexp.MustCompile(`(?m)(?:=> |^\s+)(/.*) \(0x`)

// addProgram puts a program on the image's PATH, and returns where it lies.
func (r rootFS) addProgram(name, path string) string {
	path, err := filepath.EvalSymlinks(path)
	must(r.t, err)
	r.copy(path)
	if link := "/bin/" + name; link != path {
		must(r.t, os.Symlink(path, r.dir+link))
	}
	needed, err := exec.Command("ldd", path).Output()
	if err != nil {
		r.t.Fatalf("list the libraries of %s: %v", path, err)
	}
	for _, match := range library.FindAllSubmatch(needed, -1) {
		r.copy(string(match[1]))
	}
	return path
}

func (r rootFS) copy(path string) {
	content, err := os.ReadFile(path)
	must(r.t, err)
	r.write(path, content, 0o755)
}

func (r rootFS) write(path string, content []byte, mode fs.FileMode) {
	path = filepath.Join(r.dir, path)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(r.t, os.WriteFile(path, content, mode))
}
