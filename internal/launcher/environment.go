package launcher

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/runtime/projection"
)

// kubebuilderCertDir is where controller-runtime looks for certificates, under the temporary directory.
const kubebuilderCertDir = "k8s-webhook-server/serving-certs"

func (r *replica) tempDir() string { return filepath.Join(r.dir, "tmp") }

func (r *replica) certDir() string { return filepath.Join(r.tempDir(), kubebuilderCertDir) }

func (r *replica) homeDir() string { return filepath.Join(r.dir, "home") }

func (r *replica) kubeconfig() string { return filepath.Join(r.homeDir(), ".kube", "config") }

// writeFiles makes the replica's directory.
func (r *replica) writeFiles() error {
	// Many operators open their certificate whether or not the scenario uses their webhooks.
	serving := r.serving
	files := map[string][]byte{"ca.crt": serving.Authority, "tls.crt": serving.Certificate, "tls.key": serving.Key}
	if webhook := r.spec.Webhook; webhook != nil {
		files[cmp.Or(webhook.CertName, "tls.crt")], files[cmp.Or(webhook.KeyName, "tls.key")] = serving.Certificate, serving.Key
	}
	if err := writeAll(r.certDir(), files); err != nil || r.function != nil || r.spec.InContainer() {
		return err
	}
	if err := r.proxy.WriteKubeconfig(r.kubeconfig()); err != nil {
		return err
	}
	return mirrorHome(r.homeDir())
}

// writeAll lets a container's user read the files. The scratch directory above them is private.
func writeAll(dir string, files map[string][]byte) error {
	errs := []error{os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o755)}
	for name, content := range files {
		path := filepath.Join(dir, name)
		errs = append(errs, os.WriteFile(path, content, 0o600), os.Chmod(path, 0o644))
	}
	return errors.Join(errs...)
}

// mirrorHome links all that is in the user's home into dir, but for .kube. Many
// programs prefer ~/.kube/config to KUBECONFIG, and must not reach the user's
// cluster by it; interpreters and compilers need the rest.
func mirrorHome(dir string) error {
	home := os.Getenv("HOME")
	// A home that cannot be read has nothing that a controller could use.
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		if entry.Name() == ".kube" {
			continue
		}
		if err := os.Symlink(filepath.Join(home, entry.Name()), filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// inherited is the user's environment, less all that could lead to their own cluster.
func inherited() map[string]string {
	env := map[string]string{}
	for _, pair := range proc.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	// `go run` must find its caches under their usual names, and a directory in which programs may be run.
	if home := env["HOME"]; home != "" {
		env["GOPATH"] = cmp.Or(env["GOPATH"], filepath.Join(home, "go"))
	}
	env["GOTMPDIR"] = cmp.Or(env["GOTMPDIR"], os.TempDir())
	// Not every client leaves loopback out of an HTTP proxy by itself.
	if cmp.Or(env["HTTPS_PROXY"], env["https_proxy"], env["HTTP_PROXY"], env["http_proxy"]) != "" {
		direct := strings.TrimPrefix(cmp.Or(env["NO_PROXY"], env["no_proxy"])+",127.0.0.1,127.0.0.0/8,localhost,.svc,.cluster.local", ",")
		env["NO_PROXY"], env["no_proxy"] = direct, direct
	}
	return env
}

// arguments are the deployment's and then the scenario's, since the later of two flags wins.
func (r *replica) arguments() (args []string) {
	if view := r.view.Load(); view != nil {
		for _, arg := range view.args {
			args = append(args, r.relocate(arg))
		}
	}
	return slices.Concat(r.spec.Subcommand, args, r.spec.Args)
}

// ownEnvironment is what the deployment and the scenario set.
func (r *replica) ownEnvironment() map[string]string {
	env := map[string]string{}
	if view := r.view.Load(); view != nil {
		for name, value := range view.env {
			env[name] = r.relocate(value)
		}
	}
	maps.Copy(env, r.spec.Env)
	return env
}

// environment is a process's. The harness's variables override the deployment's,
// whose paths are an image's, but not the scenario's.
func (r *replica) environment() projection.Environment {
	env := inherited()
	maps.Copy(env, r.ownEnvironment())
	maps.Copy(env, map[string]string{
		"KUBECONFIG":         r.kubeconfig(),
		"HOME":               r.homeDir(),
		"TMPDIR":             r.tempDir(),
		"PATH":               r.options.Path,
		"PWD":                r.spec.Dir,
		"PYTHONUNBUFFERED":   "1",
		"SEATRIAL_NAMESPACE": r.options.Namespace,
		"SEATRIAL_REPLICA":   strconv.Itoa(r.index),
	})
	if r.box != nil {
		maps.Copy(env, r.podEnvironment())
	}
	maps.Copy(env, r.spec.Env)
	if r.counters != nil {
		env["GOCOVERDIR"] = r.counters.Dir()
	}
	return env
}
