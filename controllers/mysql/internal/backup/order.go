package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// Where a Job's pod has its volumes.
const (
	// WorkDir is shared with the pod's server.
	WorkDir = "/work"
	// ScratchDataDir is that server's data directory during a backup. It is on no volume, so
	// a container that is killed while it initialises leaves nothing in the way of the next.
	ScratchDataDir = "/tmp/server"
	// ScratchRelayLog is the base name of its relay log.
	ScratchRelayLog = WorkDir + "/relay"
	// DataDir is the server's data directory during a restore.
	DataDir = "/var/lib/mysql"
	// EntryScript is that server's init-file during a restore.
	EntryScript = WorkDir + "/entry.sql"

	StoreDir     = "/store"
	PasswordsDir = "/passwords"
	AuthorityDir = "/authority"
)

// A Stage is the work of one container.
type Stage string

// A backup has the first stage, and a restore the other two.
const (
	Take   Stage = "take"
	Fetch  Stage = "fetch"
	Replay Stage = "replay"
)

// An Order is what the operator tells a Job.
type Order struct {
	Stage Stage          `json:"stage"`
	Store v1.BackupStore `json:"store"`
	// Namespace and Cluster are those of the cluster that is, or was, backed up.
	Namespace string `json:"namespace"`
	Cluster   string `json:"cluster"`

	// Lone is set if the cluster has no replica.
	Lone bool `json:"lone,omitempty"`
	Keep int  `json:"keep,omitempty"`

	// Time is spec.restore.time.
	Time string `json:"time,omitempty"`
	// For is the cluster that is being restored.
	For types.UID `json:"for,omitempty"`
}

// ErrHopeless marks an error that another try would meet again.
var ErrHopeless = errors.New("it cannot be done")

// Run carries out the order.
func (o Order) Run(ctx context.Context) error {
	store, err := openStore(o.Store, StoreDir, o.Namespace+"/"+o.Cluster)
	if err != nil {
		return err
	}
	passwords, err := readPasswords()
	if err != nil {
		return err
	}
	switch o.Stage {
	case Take:
		return o.take(ctx, store, passwords)
	case Fetch:
		return o.fetch(ctx, store, passwords)
	case Replay:
		return replay(ctx, store, passwords)
	}
	return fmt.Errorf("%w: there is no stage %q", ErrHopeless, o.Stage)
}

func readPasswords() (mysqld.Passwords, error) {
	names, err := fs.Glob(os.DirFS(PasswordsDir), "*-password")
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{}
	for _, name := range names {
		if data[name], err = os.ReadFile(filepath.Join(PasswordsDir, name)); err != nil {
			return nil, err
		}
	}
	return mysqld.ReadSecret(data)
}

// beside returns the way to the server in the Job's own pod.
func beside(passwords mysqld.Passwords) mysqld.Access {
	return mysqld.Access{Host: "127.0.0.1", Keys: mysqld.Keys{Passwords: passwords}}
}
