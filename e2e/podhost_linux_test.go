package e2e_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/runtime/container"
	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
)

// podHost is a user's machine with an empty image cache, no engine and no credentials.
type podHost struct {
	// dir is a copy of testdata/containers, to which a test adds the images.
	dir string
	// cache stands for the user's cache directory.
	cache string
	env   []string
}

// needContainers skips a test on a host that cannot run any.
func needContainers(t *testing.T) {
	t.Helper()
	host, err := networktest.Namespaces(t).Attach("check", nil)
	succeed(t, err)
	defer host.Close()
	if err := container.CheckOverlay(host.(network.PrivateHost)); err != nil {
		t.Skipf("this host cannot mount images: %v", err)
	}
	if _, err := tools.Find(t.Context(), tools.Crun, tools.Options{}); err != nil {
		t.Skipf("this host has no crun: %v", err)
	}
}

func newPodHost(t *testing.T) podHost {
	t.Helper()
	needContainers(t)
	home := cli.Files(t, "-- docker/config.json --\n{}\n")
	cache, programs := filepath.Join(home, "cache"), t.TempDir()
	// The testing package cannot remove the files of other users.
	t.Cleanup(func() { succeed(t, proc.RemoveAll(cache)) })
	for _, program := range []tools.Program{tools.APIServer, tools.ControllerManager, tools.Kubectl, tools.Crun} {
		path, err := tools.Find(t.Context(), program, tools.Options{})
		succeed(t, err)
		succeed(t, os.Symlink(path, filepath.Join(programs, string(program))))
	}
	h := podHost{dir: t.TempDir(), cache: cache, env: []string{
		"XDG_CACHE_HOME=" + cache, "SEATRIAL_TOOLS=" + programs,
		"DOCKER_HOST=unix://" + filepath.Join(home, "no-engine"), "DOCKER_CONFIG=" + filepath.Join(home, "docker"),
	}}
	succeed(t, os.CopyFS(h.dir, os.DirFS("testdata/containers")))
	h.add(t, "box.tar", imagetest.Archive(t, boxImage(t, "", image.Config{
		Entrypoint: []string{"/bin/box", "say", "entrypoint"}, Cmd: []string{"cmd"},
		Env: []string{"PATH=/bin", "KEPT=image", "REPLACED=image"}, WorkingDir: "/srv",
	})))
	return h
}

// add moves a file or a directory to where the scenarios look for it.
func (h podHost) add(t *testing.T, name, from string) {
	t.Helper()
	succeed(t, os.Rename(from, filepath.Join(h.dir, name)))
}

func (h podHost) command(t *testing.T, args ...string) *cli.Command {
	t.Helper()
	command := cli.New(t, args...)
	command.Dir, command.Env = h.dir, append(command.Env, h.env...)
	return command
}

func boxImage(t *testing.T, name string, config image.Config) imagetest.Image {
	t.Helper()
	return imagetest.Image{Name: name, Config: config, Layers: []imagetest.Layer{{
		{Name: "bin/box", From: cli.Box(t)},
		{Name: "etc/passwd", Body: "root:x:0:0::/root:/bin/box\napp:x:1234:2345::/home/app:/bin/box\n"},
		{Name: "etc/group", Body: "root:x:0:\napp:x:2345:\nextra:x:3456:app\n"},
		{Name: "home/app/", UID: 1234, GID: 2345, Mode: 0o700},
		{Name: "srv/motto", Body: "as built"},
		{Name: "tmp/", Mode: 0o1777},
		{Name: "run/"},
		{Name: "var/run", Symlink: "/run"},
	}}}
}

// boxRoot returns a directory that holds nothing but box, under the given name.
func boxRoot(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	program, err := os.ReadFile(cli.Box(t))
	succeed(t, errors.Join(err, os.WriteFile(filepath.Join(dir, name), program, 0o755)))
	return dir
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
