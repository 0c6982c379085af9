package step

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/database/mysql"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// account is the way into a pod's server as login says, or else as root. It may be called from any goroutine.
func (d *Databases) account(pod string, login *scenario.Login) (database.Server, error) {
	server, err := d.tenant.MySQL(pod)
	if err == nil && login != nil {
		server.User = login.User
		server.Password, err = d.password(login)
	}
	return server, err
}

// suggestLogin adds the remedy to an error that says root was turned away.
func suggestLogin(err error, login *scenario.Login) error {
	if login == nil && mysql.IsLoginDenied(err) {
		return fmt.Errorf("%w (`login` names another account)", err)
	}
	return err
}

// password is read for every connection, since an operator may change it.
func (d *Databases) password(login *scenario.Login) (string, error) {
	if login == nil {
		return "", nil
	}
	data, exists := d.tenant.Secret(login.Secret)
	if !exists {
		return "", fmt.Errorf("login: secret/%s does not exist", login.Secret)
	}
	password, ok := data[login.Key]
	if !ok {
		return "", invalidf("login: secret/%s has no key %q; it has %s", login.Secret, login.Key, strings.Join(slices.Sorted(maps.Keys(data)), ", "))
	}
	return string(password), nil
}

func (d *Databases) connect(ctx context.Context, pod *check.Object, login *scenario.Login) (*mysql.Session, error) {
	var session *mysql.Session
	server, err := d.account(d.parties.podName(pod.Key), login)
	if err == nil {
		session, err = mysql.OpenSession(ctx, server)
	}
	switch {
	case errors.Is(err, node.ErrNotMySQL):
		return nil, invalidf("%w", err)
	case errors.As(err, new(*source.Error)):
		return nil, err
	case errors.Is(err, node.ErrNotRunning):
		return nil, notYet{err}
	case err != nil:
		return nil, notYet{fmt.Errorf("%s: %w", pod.Key, suggestLogin(err, login))}
	}
	return session, nil
}
