package container

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/projection"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// defaultCapabilities are those that containerd gives.
var defaultCapabilities = []corev1.Capability{
	"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
	"NET_BIND_SERVICE", "NET_RAW", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
}

// describe writes a container in the OCI runtime's terms. It has every namespace of
// its own but the network's, which it inherits from crun.
func describe(spec cri.Spec, files fileSystem) (*specs.Spec, error) {
	security := ptr.Deref(spec.Container.SecurityContext, corev1.SecurityContext{})
	who, err := identify(security, ptr.Deref(spec.Security, corev1.PodSecurityContext{}), files)
	if err != nil {
		return nil, &cri.Refusal{Reason: "CreateContainerConfigError", Cause: err}
	}
	command := commandOf(spec, files)
	if len(command) == 0 {
		return nil, &cri.Refusal{Reason: "CreateContainerError", Cause: errors.New("no command specified")}
	}
	env := projection.Environment{"PATH": defaultPath, "HOME": who.home}
	for _, pair := range slices.Concat(files.config.Env, spec.Env) {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	capabilities := capabilitiesOf(security.Capabilities)
	config := &specs.Spec{
		Version: "1.0.2", Hostname: spec.Hostname,
		Root:   &specs.Root{Path: files.dir, Readonly: ptr.Deref(security.ReadOnlyRootFilesystem, false)},
		Mounts: mountsOf(files.binds, spec.Mounts),
		Process: &specs.Process{
			Args: command, Env: env.Pairs(), Cwd: path.Join("/", cmp.Or(spec.WorkingDir, files.config.WorkingDir)), User: who.User,
			Capabilities:    &specs.LinuxCapabilities{Bounding: capabilities, Effective: capabilities, Permitted: capabilities},
			NoNewPrivileges: !ptr.Deref(security.AllowPrivilegeEscalation, true),
		},
		Linux: &specs.Linux{
			Namespaces: []specs.LinuxNamespace{{Type: specs.PIDNamespace}, {Type: specs.MountNamespace}, {Type: specs.IPCNamespace}, {Type: specs.UTSNamespace}},
			// Under a harness that is root, the container's root is the machine's.
			MaskedPaths:   []string{"/proc/kcore", "/proc/keys", "/proc/timer_list"},
			ReadonlyPaths: []string{"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"},
		},
	}
	if !who.exists {
		config.Linux.Namespaces = append(config.Linux.Namespaces, specs.LinuxNamespace{Type: specs.UserNamespace})
		config.Linux.UIDMappings = []specs.LinuxIDMapping{{ContainerID: who.UID, Size: 1}}
		config.Linux.GIDMappings = []specs.LinuxIDMapping{{ContainerID: who.GID, Size: 1}}
	}
	return config, nil
}

// commandOf follows Kubernetes: a command replaces both the image's entrypoint and its arguments.
func commandOf(spec cri.Spec, files fileSystem) []string {
	switch {
	case len(spec.Command) > 0:
		return files.resolve(slices.Concat(spec.Command, spec.Args))
	case len(spec.Args) > 0:
		return files.resolve(slices.Concat(files.config.Entrypoint, spec.Args))
	}
	return files.resolve(slices.Concat(files.config.Entrypoint, files.config.Cmd))
}

// resolve lets a program of the machine's stand for the image's of the same name, wherever that lay.
func (f fileSystem) resolve(command []string) []string {
	if len(command) == 0 || f.programs[path.Base(command[0])] == "" {
		return command
	}
	return append([]string{f.programs[path.Base(command[0])]}, command[1:]...)
}

func capabilitiesOf(asked *corev1.Capabilities) (names []string) {
	change := ptr.Deref(asked, corev1.Capabilities{})
	is := func(name corev1.Capability) func(corev1.Capability) bool {
		return func(other corev1.Capability) bool {
			return strings.EqualFold(strings.TrimPrefix(string(other), "CAP_"), string(name))
		}
	}
	var all []corev1.Capability
	if !slices.ContainsFunc(change.Drop, is("ALL")) {
		all = defaultCapabilities
	}
	for _, name := range slices.Concat(all, change.Add) {
		name = corev1.Capability(strings.TrimPrefix(strings.ToUpper(string(name)), "CAP_"))
		if name != "ALL" && !slices.ContainsFunc(change.Drop, is(name)) {
			names = append(names, fmt.Sprint("CAP_", name))
		}
	}
	return names
}

// mountsOf puts each volume after any that it lies in.
func mountsOf(binds, volumes []cri.Mount) []specs.Mount {
	special := func(kind, at string, options ...string) specs.Mount {
		return specs.Mount{Type: kind, Source: kind, Destination: at, Options: append(options, "nosuid")}
	}
	mounts := []specs.Mount{
		special("proc", "/proc", "noexec", "nodev"),
		special("tmpfs", "/dev", "mode=755", "size=65536k"),
		special("devpts", "/dev/pts", "noexec", "newinstance", "ptmxmode=0666", "mode=0620"),
		special("tmpfs", "/dev/shm", "noexec", "nodev", "mode=1777"),
		special("sysfs", "/sys", "noexec", "nodev", "ro"),
	}
	depth := func(m cri.Mount) int { return strings.Count(path.Clean("/"+m.Path), "/") }
	volumes = slices.SortedStableFunc(slices.Values(volumes), func(a, b cri.Mount) int { return depth(a) - depth(b) })
	for _, m := range slices.Concat(binds, volumes) {
		access := "rw"
		if m.ReadOnly {
			access = "ro"
		}
		mounts = append(mounts, specs.Mount{Type: "bind", Source: m.HostPath, Destination: path.Clean("/" + m.Path), Options: []string{"rbind", access}})
	}
	return mounts
}
