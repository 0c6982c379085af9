package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/container"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
)

// MySQLRuntime is a way to run MySQL pods. Users get one from package container,
// and can do nothing with it but pass it on.
type MySQLRuntime struct {
	name      string
	available func(context.Context) error
	runtime   cri.Runtime
}

// NewMySQLRuntime names a runtime. available says why it cannot be used, if it cannot.
func NewMySQLRuntime(name string, available func(context.Context) error, runtime cri.Runtime) *MySQLRuntime {
	return &MySQLRuntime{name: name, available: available, runtime: runtime}
}

// Availability returns the function that says why a runtime cannot be used.
func Availability(m *MySQLRuntime) func(context.Context) error { return m.available }

// The values of --mysql.
const (
	anyRuntime = "auto"
	// onHost is a local mysqld, and inPod the same in a container of the run's network.
	onHost = "local"
	inPod  = "rootless"
	// onEngine is the pod's image, on a Docker engine.
	onEngine = "container"
)

// MySQLChoices are the values of --mysql.
func MySQLChoices() []string { return []string{anyRuntime, onHost, inPod, onEngine} }

// MySQL is the choice of a runtime, which is made when the first MySQL pod on each network starts.
type MySQL struct {
	mode          string
	programs      tools.Options
	local, engine *MySQLRuntime

	mu sync.Mutex
	// chosen is by whether the pod has namespaces of its own.
	chosen map[bool]*MySQLRuntime
}

// LocalMySQL always chooses a local mysqld.
func LocalMySQL(programs tools.Options) *MySQL {
	local := &MySQLRuntime{name: onHost, runtime: mysqld.New(mysqld.Options{Tools: programs})}
	return &MySQL{mode: onHost, programs: programs, local: local, chosen: map[bool]*MySQLRuntime{}}
}

// ChooseMySQL takes the value of --mysql, or else of SEATRIAL_MYSQL. engine may be nil.
func ChooseMySQL(mode string, engine *MySQLRuntime, programs tools.Options) (*MySQL, error) {
	m := LocalMySQL(programs)
	switch m.mode, m.engine = cmp.Or(mode, os.Getenv("SEATRIAL_MYSQL"), anyRuntime), engine; {
	case !slices.Contains(MySQLChoices(), m.mode):
		return nil, fmt.Errorf("the MySQL runtime is auto, local, rootless or container, not %q", m.mode)
	case m.mode == onEngine && engine == nil:
		return nil, fmt.Errorf("the MySQL runtime %q needs the option from package sim/container", m.mode)
	}
	return m, nil
}

// choose takes the containers that suit a pod's network if they can be had, and otherwise a local mysqld.
func (m *MySQL) choose(ctx context.Context, host network.Host, containers *container.Engine) (*MySQLRuntime, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, private := host.(network.PrivateHost)
	if m.chosen[private] != nil {
		return m.chosen[private], nil
	}
	better := m.engine
	if private || m.mode == inPod {
		better = &MySQLRuntime{
			name:      inPod,
			available: func(ctx context.Context) error { return containers.Check(ctx, host) },
			runtime:   mysqld.New(mysqld.Options{Tools: m.programs, Contain: containers.OfPrograms}),
		}
	}
	if m.mode == onHost || better == nil {
		return m.local, nil
	}
	switch err := better.available(ctx); {
	case err == nil:
		m.chosen[private] = better
	case m.mode != anyRuntime || ctx.Err() != nil:
		return nil, err
	default:
		m.chosen[private] = m.local
	}
	return m.chosen[private], nil
}
