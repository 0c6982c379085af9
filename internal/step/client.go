package step

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/database/command"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/scenario"
)

const (
	// clientPatience is how long a `client` has for an answer. Unlike a connection, it may hang of itself.
	clientPatience = 10 * time.Second
	// clientRest keeps one that dies at once from taking a whole core.
	clientRest = 200 * time.Millisecond
)

// commandDriver runs a step's `client` as the party `traffic`. The run's end closes its host.
func commandDriver(env *Env, t *trafficStep, fail func(error)) (command.Driver, error) {
	action := t.action
	shell, err := env.Shell()
	if err != nil {
		return command.Driver{}, err
	}
	program, err := proc.LookPath(action.Client[0], action.Dir, shell.Path)
	if err != nil {
		return command.Driver{}, invalidf("client: %w", err)
	}
	host, err := env.Network.Attach(history.Clients, nil)
	if err != nil {
		return command.Driver{}, err
	}
	t.release = host.Close
	environment := shell.Environment()
	start := func(spec proc.Spec) (*proc.Process, func(), error) {
		dir, err := os.MkdirTemp(shell.Scratch, "client-")
		if err != nil {
			return nil, nil, err
		}
		secured, err := env.Databases.writeCertificates(action.TLS, dir)
		log := env.Logs.Writer(history.Clients.String())
		var process *proc.Process
		if err == nil {
			spec.Path, spec.Args, spec.Dir = program, action.Client[1:], action.Dir
			spec.Env = slices.Concat(environment, spec.Env, secured, []string{"SEATRIAL_SERVICE=" + action.Service})
			spec.Stderr = io.MultiWriter(spec.Stderr, log)
			process, err = host.Start(spec)
		}
		if err != nil {
			_ = os.RemoveAll(dir) // It goes with the run at the latest.
			return nil, nil, err
		}
		disown := host.Adopt(process.PID())
		return process, func() {
			disown()
			log.Flush()
			_ = os.RemoveAll(dir)
		}, nil
	}
	return command.Driver{Start: start, Table: t.id, Patience: clientPatience, Fail: fail, Note: func(text string) { t.clients.Note(text) }}, nil
}

// writeCertificates returns the variables that tell a `client` of `tls`.
func (d *Databases) writeCertificates(t *scenario.TLS, dir string) ([]string, error) {
	if t == nil {
		return nil, nil
	}
	c, err := d.certificates(t)
	if err != nil {
		return nil, err
	}
	variables := []string{"SEATRIAL_TLS=1", "SEATRIAL_TLS_SERVER_NAME=" + t.ServerName}
	for name, content := range map[string]string{"CA": c.authority, "CERT": c.client, "KEY": c.key} {
		if content == "" {
			continue
		}
		path := filepath.Join(dir, name+".pem")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return nil, err
		}
		variables = append(variables, "SEATRIAL_TLS_"+name+"="+path)
	}
	return variables, nil
}
