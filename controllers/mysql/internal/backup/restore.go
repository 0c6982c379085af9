package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// A volume bears the first mark while it is being restored to, and the second for ever after. Each
// holds the cluster's UID. So a pod that is killed at any point can be followed by another, and none overwrites a member.
const (
	restoringMark = DataDir + "/.restoring"
	restoredMark  = DataDir + "/.restored"
	// routeFile passes from the first stage to the second, unless the volume is restored already.
	routeFile = WorkDir + "/route.json"
)

// fetch puts the snapshot on the first member's volume, before the Job's server starts on it.
func (o Order) fetch(ctx context.Context, from store, passwords mysqld.Passwords) error {
	if mark, err := os.ReadFile(restoredMark); err == nil && string(mark) == string(o.For) {
		return os.WriteFile(EntryScript, nil, 0o640)
	}
	var at time.Time
	if o.Time != "" {
		if err := at.UnmarshalText([]byte(o.Time)); err != nil {
			return fmt.Errorf("%w: %w", ErrHopeless, err)
		}
	}
	backups, err := readCatalog(ctx, from)
	if err != nil {
		return err
	}
	way, err := backups.routeTo(at)
	if err != nil {
		return err
	}
	if err := clearVolume(ctx, DataDir, string(o.For)); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Fetching the snapshot", "of", way.Snapshot.Time)
	if err := download(ctx, from, way.Snapshot.file(snapshotFile), DataDir); err != nil {
		return err
	}
	text, err := json.Marshal(way)
	return errors.Join(err, os.WriteFile(routeFile, text, 0o640), os.WriteFile(EntryScript, []byte(passwords.EntryScript()), 0o640))
}

// clearVolume leaves only the first mark on a volume that is empty or bears it.
func clearVolume(ctx context.Context, dir, cluster string) error {
	mark := filepath.Base(restoringMark)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	marked := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == mark })
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == mark || name == mark+".part" || name == "lost+found":
		case !marked:
			return fmt.Errorf("%w: the first member's volume is not empty, but has %s", ErrHopeless, name)
		default:
			if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return directory(dir).put(ctx, mark, strings.NewReader(cluster))
}

// replay has the Job's server apply the log up to the time, and makes a member of it.
func replay(ctx context.Context, from store, passwords mysqld.Passwords) error {
	text, err := os.ReadFile(routeFile)
	if errors.Is(err, fs.ErrNotExist) {
		klog.FromContext(ctx).Info("An earlier pod has restored the volume")
		return nil
	}
	var way route
	if err = errors.Join(err, json.Unmarshal(text, &way)); err != nil {
		return err
	}
	server, err := mysqld.Connect(ctx, beside(passwords), mysqld.Operator)
	if err != nil {
		return err
	}
	defer server.Close()

	klog.FromContext(ctx).Info("Replaying the log", "of", way.Log.Time, "until", way.Time)
	// The snapshot has its donor's channel.
	if err := server.Detach(ctx); err != nil {
		return err
	}
	files, err := placeLog(ctx, from, way.Log)
	if err != nil {
		return err
	}
	end, err := findEnd(files, way.Time)
	if err != nil {
		return err
	}
	if err := server.Replay(ctx, filepath.Base(files[0]), end); err != nil {
		return err
	}
	if err := awaitReplay(ctx, server, way, end); err != nil {
		return err
	}

	klog.FromContext(ctx).Info("Setting the passwords")
	if err := server.Detach(ctx); err != nil {
		return err
	}
	if err := server.MakeMember(ctx); err != nil {
		return err
	}
	if err := rename(restoringMark, restoredMark); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Restored", "time", way.Time)
	return nil
}

// placeLog puts a backup's log where the server looks for it, and returns its files.
func placeLog(ctx context.Context, from store, m manifest) ([]string, error) {
	unpacked, base := filepath.Join(DataDir, ".log"), filepath.Join(DataDir, mysqld.ReplayLog)
	if err := os.Mkdir(unpacked, 0o750); err != nil {
		return nil, err
	}
	if err := download(ctx, from, m.file(logFile), unpacked); err != nil {
		return nil, err
	}
	files, err := moveLog(filepath.Join(unpacked, "relay"), base)
	if err != nil {
		return nil, err
	}
	var index strings.Builder
	for _, file := range files {
		index.WriteString("./" + filepath.Base(file) + "\n")
	}
	return files, errors.Join(os.WriteFile(base+".index", []byte(index.String()), 0o640), os.Remove(unpacked))
}

// awaitReplay returns once the applier has stopped at the end, or has all that the backup vouches for.
func awaitReplay(ctx context.Context, server *mysqld.Session, way route, end *mysqld.Place) error {
	return wait.PollUntilContextCancel(ctx, poll, true, func(ctx context.Context) (bool, error) {
		status, err := server.ReplayStatus(ctx)
		switch {
		case err != nil:
			return false, err
		case !status.Executed.Contains(way.Snapshot.Held):
			return false, fmt.Errorf("%w: the snapshot has only %s of %s", ErrHopeless, status.Executed, way.Snapshot.Held)
		case status.Executed.Contains(way.Log.Executed):
			return true, nil
		case status.Channel.Applying:
			return false, nil
		case status.Channel.ApplierError != 0:
			return false, fmt.Errorf("the applier has stopped with error %d, of which the log of the container %s says more", status.Channel.ApplierError, mysqld.Container)
		case end != nil && status.Channel.Applied == *end:
			return true, nil
		default:
			return false, fmt.Errorf("the applier has stopped early, at %v", status.Channel.Applied)
		}
	})
}
