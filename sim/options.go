package sim

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
)

// Options configure [Start], [Run] and [Load]. The zero value is usable. Paths
// are relative to the working directory, which in a test is its package's.
type Options struct {
	// Setup is the path of a Setup file for Start to begin from.
	Setup string
	// YAML holds further keys of a scenario for Start, such as `pods` or `always`.
	YAML string
	// CRDs are files, directories or kustomize directories that Start installs.
	CRDs []string
	// Shared makes Start take a namespace on a shared control plane, which costs
	// milliseconds, instead of a control plane of its own. `isolation: cluster` overrules it.
	Shared bool

	// Funcs are the controllers that a scenario's `func` can name. Start also starts
	// those that nothing names, each as a controller of its own name.
	Funcs map[string]Func
	// Set overrides vars and matrix values, as --set does.
	Set map[string]string
	// Tags chooses scenarios, as --tags does.
	Tags []string
	// Seed is that of every random choice. Zero means $SEATRIAL_SEED, or else a new one.
	Seed int64
	// Out, or else $SEATRIAL_OUT, is a directory that gets the timeline, history and
	// logs of each run that does not pass.
	Out string

	// Tools is a directory in which to look for kube-apiserver and the other programs first.
	Tools string
	// Kubernetes is a version, as for --kubernetes.
	Kubernetes string
	// MySQL is "auto", "local", "rootless" or "container", as for --mysql.
	MySQL string
	// Container, from package container, lets MySQL pods run in containers.
	Container *MySQLRuntime
	// Network is "auto", "namespaces" or "loopback", as for --network.
	Network string
}

// MySQLRuntime is a way to run MySQL pods. It can only be passed on in [Options].
type MySQLRuntime = runner.MySQLRuntime

// harness is what a set of options comes to.
type harness struct {
	pool    *runner.Pool
	options runner.RunOptions
	out     string
}

func (o Options) programs() tools.Options {
	return tools.Options{Dir: o.Tools, Kubernetes: o.Kubernetes, Progress: os.Stderr}
}

func (o Options) harness() (*harness, error) {
	programs := o.programs()
	if err := programs.Validate(); err != nil {
		return nil, err
	}
	mysql, err := runner.ChooseMySQL(o.MySQL, o.Container, programs)
	if err != nil {
		return nil, err
	}
	network, err := runner.ChooseNetwork(o.Network)
	if err != nil {
		return nil, err
	}
	seed, err := o.seed()
	if err != nil {
		return nil, err
	}
	// The pool lasts as long as the process, and a test may write new CRDs where others stood.
	pool := poolFor(runner.Options{Tools: programs, Network: network, Linger: linger})
	pool.Reread()
	return &harness{
		pool:    pool,
		options: runner.RunOptions{Seed: seed, MySQL: mysql, Funcs: launcherFuncs(o.Funcs)},
		out:     cmp.Or(o.Out, os.Getenv("SEATRIAL_OUT")),
	}, nil
}

// flags are what `seatrial run` needs to choose the same programs.
func (o Options) flags() (flags []string) {
	if o.Kubernetes != "" {
		flags = append(flags, "--kubernetes", o.Kubernetes)
	}
	if o.MySQL != "" {
		flags = append(flags, "--mysql", o.MySQL)
	}
	if o.Network != "" {
		flags = append(flags, "--network", o.Network)
	}
	return flags
}

func (o Options) seed() (int64, error) {
	written := os.Getenv("SEATRIAL_SEED")
	switch {
	case o.Seed != 0:
		return o.Seed, nil
	case written == "":
		return batch.NewSeed(), nil
	}
	seed, err := strconv.ParseInt(written, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("SEATRIAL_SEED is %q, which is not a whole number", written)
	}
	return seed, nil
}

// linger is long enough to carry a control plane from one test to the next.
const linger = 30 * time.Second

var (
	poolsMu sync.Mutex
	pools   = map[runner.Options]*runner.Pool{}
)

// poolFor returns the process's one pool for a choice of programs and network.
func poolFor(options runner.Options) *runner.Pool {
	poolsMu.Lock()
	defer poolsMu.Unlock()
	if pools[options] == nil {
		pools[options] = runner.New(options)
	}
	return pools[options]
}
