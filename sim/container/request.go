package container

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	docker "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/testcontainers/testcontainers-go"

	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
)

const (
	// podLabel tells someone who lists containers whose each is.
	podLabel = "harness.seatrial.dev/pod"
	// settingsDir is MYSQL_HOME, where mysqld reads a my.cnf after those in /etc.
	settingsDir = "/etc/seatrial"
)

// request describes a pod's container to testcontainers.
func request(spec cri.Spec) (testcontainers.ContainerRequest, error) {
	spec, err := confine(spec)
	if err != nil {
		return testcontainers.ContainerRequest{}, err
	}
	env := map[string]string{}
	for _, pair := range spec.Env {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return testcontainers.ContainerRequest{
		Image: spec.Image, Entrypoint: spec.Command, Cmd: spec.Args, Env: env,
		Labels: map[string]string{podLabel: spec.Namespace + "/" + spec.Pod},
		ConfigModifier: func(config *docker.Config) {
			config.Hostname, config.WorkingDir = spec.Pod, spec.WorkingDir
			// The harness has to remove the container's files, and to see whose its sockets are.
			config.User = fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid())
		},
		HostConfigModifier: func(host *docker.HostConfig) {
			host.NetworkMode, host.UsernsMode, host.AutoRemove = "host", "host", true
			// SELinux would keep the container from the scratch directory.
			host.SecurityOpt = []string{"label=disable"}
			for _, m := range spec.Mounts {
				host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeBind, Source: m.HostPath, Target: m.Path, ReadOnly: m.ReadOnly})
			}
		},
	}, nil
}

// confine makes the server listen on the container's private address alone: by
// its last arguments, or by an option file where a script stands before it.
func confine(spec cri.Spec) (cri.Spec, error) {
	if !spec.BindIP.IsLoopback() {
		return spec, fmt.Errorf("%s is not a loopback address", spec.BindIP)
	}
	names := []string{"bind-address", "loose-mysqlx-bind-address"}
	if mysqld.Option(spec, "admin-address") != "" {
		names = append(names, "admin-address")
	}
	args, file := slices.Clone(spec.Args), "[mysqld]\n"
	for _, name := range names {
		args = append(args, "--"+name+"="+spec.BindIP.String())
		file += name + "=" + spec.BindIP.String() + "\n"
	}
	if mysqld.IsServer(spec) {
		spec.Args = args
		return spec, nil
	}

	if slices.ContainsFunc(spec.Env, func(pair string) bool { return strings.HasPrefix(pair, "MYSQL_HOME=") }) {
		return spec, fmt.Errorf("container %s sets MYSQL_HOME and has a command of its own, which leaves no way to give its server the pod's address", spec.Name)
	}
	dir := filepath.Join(spec.Scratch, "settings")
	spec.Env = append(slices.Clone(spec.Env), "MYSQL_HOME="+settingsDir)
	spec.Mounts = append(slices.Clone(spec.Mounts), cri.Mount{HostPath: dir, Path: settingsDir, ReadOnly: true})
	return spec, writeForAll(dir, "my.cnf", file)
}

// writeForAll overrides the umask, as the image's entrypoint may change to another user.
func writeForAll(dir, name, content string) error {
	file := filepath.Join(dir, name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		return err
	}
	if err := os.Chmod(file, 0o644); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

// serves reports whether a container is going to run mysqld, if only from a script.
func serves(spec cri.Spec) bool {
	words := strings.Join(slices.Concat(spec.Command, spec.Args), " ")
	return mysqld.IsServer(spec) || serverWord.MatchString(words)
}

var serverWord = regexp.MustCompile(`\bmysqld\b|entrypoint`)
