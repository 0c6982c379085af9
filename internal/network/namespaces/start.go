//go:build linux

package namespaces

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
	"github.com/seatrial/seatrial/internal/network/namespaces/holder"
)

// nameServices keeps the C library from asking a resolver of the machine's, as it would systemd's, over a Unix socket.
const nameServices = "passwd: files\ngroup: files\nhosts: files dns\n"

func (h *host) ResolverFiles() ([]network.Mount, error) { return h.resolver() }

func (h *host) writeResolverFiles() (mounts []network.Mount, err error) {
	pod := h.pod
	if pod == nil {
		name, err := os.Hostname()
		if err != nil {
			return nil, err
		}
		pod = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: h.fabric.options.Namespace, Name: name}}
	}
	for name, content := range map[string]string{
		"hosts": clusterdns.Hosts(pod, h.Address()), "resolv.conf": clusterdns.ResolvConf(pod, gateway), "hostname": clusterdns.Hostname(pod) + "\n",
	} {
		mount, writeErr := h.writeFile(name, content)
		mounts, err = append(mounts, mount), errors.Join(err, writeErr)
	}
	return mounts, err
}

// writeFile overrides the umask, as a container may run as any user.
func (h *host) writeFile(name, content string) (network.Mount, error) {
	path := filepath.Join(h.fabric.options.Dir, h.Address().String()+"-"+name)
	return network.Mount{Source: path, Target: "/etc/" + name}, errors.Join(os.WriteFile(path, []byte(content), 0o644), os.Chmod(path, 0o644))
}

// Start keeps the program's user, and lets it see the machine's files but for those about names.
func (h *host) Start(spec proc.Spec) (*proc.Process, error) {
	files, err := h.resolver()
	if err != nil {
		return nil, err
	}
	services, err := h.nameServices()
	if err != nil {
		return nil, err
	}
	call := holder.Spawn{Mounts: slices.DeleteFunc(append(slices.Clone(files), services), func(m network.Mount) bool {
		_, err := os.Stat(m.Target)
		return err != nil
	})}
	if h.pod != nil {
		call.Hostname = clusterdns.Hostname(h.pod)
	}
	asked := spec.Attr != nil && spec.Attr.Cloneflags&unix.CLONE_NEWUSER != 0
	if asked || os.Geteuid() != 0 {
		call.As = &holder.Identity{User: os.Geteuid(), Group: os.Getegid()}
	}
	if asked {
		call.As.Namespaces, call.As.Capabilities = spec.Attr.Cloneflags, spec.Attr.AmbientCaps
	}
	spec.Env = bypassProxy(spec.Env)
	return h.start(spec, call)
}

func (h *host) StartAsRoot(spec proc.Spec, mounts ...network.Mount) (*proc.Process, error) {
	return h.start(spec, holder.Spawn{Mounts: mounts})
}

func (h *host) ShareMounts(namespace string) { h.fabric.mountNamespace.Store(&namespace) }

func (h *host) start(spec proc.Spec, call holder.Spawn) (_ *proc.Process, err error) {
	if err := h.open(); err != nil {
		return nil, err
	}
	if call.Dir, err = filepath.Abs(spec.Dir); err != nil {
		return nil, err
	}
	if shared := h.fabric.mountNamespace.Load(); shared != nil {
		call.MountNamespace = *shared
	}
	spec.Fork = func(cmd *exec.Cmd) (*os.Process, error) {
		null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		defer null.Close()
		in, _ := cmd.Stdin.(*os.File)
		output := func(stream io.Writer) *os.File {
			file, _ := stream.(*os.File)
			return cmp.Or(file, null)
		}
		call.Place, call.Path, call.Args, call.Env = h.place.Place, cmd.Path, cmd.Args, cmd.Environ()
		reply, err := h.fabric.cluster.holder.Do(call, cmp.Or(in, null), output(cmd.Stdout), output(cmd.Stderr))
		if err != nil {
			return nil, err
		}
		return os.FindProcess(reply.PID)
	}
	return proc.Start(spec)
}

// bypassProxy keeps a program that has inherited an HTTP proxy from asking that for the cluster.
func bypassProxy(env []string) []string {
	proxied, direct := false, []string{podRange.String(), serviceRange.String(), apiAddress.Addr().String(), ".svc", "." + clusterdns.Domain}
	for _, pair := range env {
		switch name, value, _ := strings.Cut(pair, "="); strings.ToLower(name) {
		case "http_proxy", "https_proxy":
			proxied = true
		case "no_proxy":
			direct = append(direct, value)
		}
	}
	if !proxied {
		return env
	}
	list := strings.Join(direct, ",")
	return append(slices.Clone(env), "NO_PROXY="+list, "no_proxy="+list)
}
