package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/seatrial/seatrial/internal/node/cri"
	"github.com/seatrial/seatrial/internal/node/mysqld"
	"github.com/seatrial/seatrial/internal/tools"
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

// MySQL is the choice of a runtime, which is made when the first MySQL pod starts.
type MySQL struct {
	mode             string
	local, container *MySQLRuntime

	mu     sync.Mutex
	chosen *MySQLRuntime
}

// LocalMySQL always chooses a local mysqld.
func LocalMySQL(programs tools.Options) *MySQL {
	return &MySQL{chosen: &MySQLRuntime{name: "local", runtime: mysqld.New(mysqld.Options{Tools: programs})}}
}

// ChooseMySQL takes the value of --mysql, or else of SEATRIAL_MYSQL. container may be nil.
func ChooseMySQL(mode string, container *MySQLRuntime, programs tools.Options) (*MySQL, error) {
	local := LocalMySQL(programs)
	switch mode = cmp.Or(mode, os.Getenv("SEATRIAL_MYSQL"), "auto"); {
	case mode != "auto" && mode != "local" && mode != "container":
		return nil, fmt.Errorf("the MySQL runtime is auto, local or container, not %q", mode)
	case mode == "container" && container == nil:
		return nil, fmt.Errorf("the MySQL runtime %q needs the option from package sim/container", mode)
	case mode == "local" || container == nil:
		return local, nil
	}
	return &MySQL{mode: mode, local: local.chosen, container: container}, nil
}

func (m *MySQL) choose(ctx context.Context) (*MySQLRuntime, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.chosen != nil {
		return m.chosen, nil
	}
	switch err := m.container.available(ctx); {
	case err == nil:
		m.chosen = m.container
	case m.mode == "container" || ctx.Err() != nil:
		return nil, err
	default:
		m.chosen = m.local
	}
	return m.chosen, nil
}
