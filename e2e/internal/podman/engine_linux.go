package podman

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"github.com/seatrial/seatrial/internal/host/proc"
)

const (
	// stateDir is on a tmpfs that only the test sees.
	stateDir = "/run/engine"
	socket   = stateDir + "/api.sock"
)

// settings are the engine's configuration files, by the variable that names each.
var settings = map[string]string{
	"CONTAINERS_CONF": `
[containers]
pids_limit = 0
log_driver = "k8s-file"
# podman would otherwise ask for more than the test may have.
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
[network]
network_config_dir = "` + stateDir + `/networks"
`,
	"CONTAINERS_STORAGE_CONF": `
[storage]
driver = "overlay"
graphroot = "` + stateDir + `/root"
runroot = "` + stateDir + `/runroot"
`,
	"CONTAINERS_REGISTRIES_CONF": `
[[registry]]
location = "docker.io"
blocked = true
`,
}

// Engine is a running engine that has the image mysql:8.4, and can pull none.
type Engine struct {
	client *client.Client
	home   string
}

func start(t *testing.T) *Engine {
	t.Helper()
	must(t, os.MkdirAll(stateDir+"/networks", 0o755))
	e := &Engine{home: t.TempDir()}
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + e.home}
	for variable, content := range settings {
		file := filepath.Join(stateDir, variable)
		must(t, os.WriteFile(file, []byte(content), 0o644))
		env = append(env, variable+"="+file)
	}
	importImage(t, env)
	serve(t, env)

	var err error
	e.client, err = client.New(client.WithHost("unix://" + socket))
	must(t, err)
	t.Cleanup(func() { e.client.Close() })
	version, err := e.client.ServerVersion(t.Context(), client.ServerVersionOptions{})
	must(t, err)
	for _, component := range version.Components {
		t.Logf("%s: %q", component.Name, component.Version)
	}
	t.Log("Docker API", version.APIVersion)
	return e
}

// serve returns once the service listens, which it announces in no other way.
func serve(t *testing.T, env []string) {
	t.Helper()
	log, err := os.Create(stateDir + "/log")
	must(t, err)
	defer log.Close()
	service, err := proc.Start(proc.Spec{
		Path: "podman", Args: []string{"system", "service", "--time=0", "unix://" + socket},
		Env: env, Stdout: log, Stderr: log,
	})
	must(t, err)
	t.Cleanup(func() {
		service.Kill()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the engine's log:\n%s", text)
		}
	})
	for {
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
			return
		}
		select {
		case <-service.Done():
			t.Fatalf("the engine exited with status %d", service.ExitCode())
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Env leads testcontainers to this engine, whatever the user's own settings are.
func (e *Engine) Env() []string {
	cache, _ := os.UserCacheDir()
	return []string{
		"DOCKER_HOST=unix://" + socket, "HOME=" + e.home, "XDG_CACHE_HOME=" + cache,
		"DOCKER_CONFIG=" + e.home, "DOCKER_AUTH_CONFIG=", "DOCKER_API_VERSION=", "DOCKER_CERT_PATH=", "DOCKER_TLS_VERIFY=",
		"TESTCONTAINERS_HUB_IMAGE_NAME_PREFIX=", "TESTCONTAINERS_RYUK_DISABLED=true",
	}
}

// Remaining describes each container, running or not, and each volume.
func (e *Engine) Remaining(t *testing.T) []string {
	t.Helper()
	containers, err := e.client.ContainerList(t.Context(), client.ContainerListOptions{All: true})
	must(t, err)
	volumes, err := e.client.VolumeList(t.Context(), client.VolumeListOptions{})
	must(t, err)
	var left []string
	for _, c := range containers.Items {
		left = append(left, fmt.Sprintf("%s container %.12s", c.State, c.ID))
	}
	for _, volume := range volumes.Items {
		left = append(left, "volume "+volume.Name)
	}
	return left
}
