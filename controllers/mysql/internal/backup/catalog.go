package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/seatrial/seatrial/controllers/internal/gtid"
)

// The files of a backup, in a folder that is named after its time.
const (
	snapshotFile = "snapshot.tar.zst"
	logFile      = "log.tar.zst"
	// manifestFile is stored last. A folder without it is no backup.
	manifestFile = "backup.json"

	folderLayout = "20060102T150405.000000Z"
	format       = 1
)

// A manifest describes a backup. Users keep these, so fields may only be added.
type manifest struct {
	Format int `json:"format"`
	// Time is the primary's. Every write that was acknowledged by then is in Executed.
	Time     time.Time `json:"time"`
	Executed gtid.Set  `json:"executed"`
	// Held is the least that the snapshot has.
	Held gtid.Set `json:"held"`
	// Follows is the time of the backup from whose snapshot the log goes on, if it does.
	Follows time.Time `json:"follows,omitzero"`
}

func (m manifest) file(name string) string { return m.Time.UTC().Format(folderLayout) + "/" + name }

func (m manifest) store(ctx context.Context, to store) error {
	text, err := json.MarshalIndent(m, "", "  ")
	if err == nil {
		err = to.put(ctx, m.file(manifestFile), bytes.NewReader(text))
	}
	if err != nil {
		return fmt.Errorf("store %s: %w", m.file(manifestFile), err)
	}
	return nil
}

// A catalog lists a store's backups, oldest first.
type catalog []manifest

func readCatalog(ctx context.Context, from store) (all catalog, err error) {
	names, err := from.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the backups: %w", err)
	}
	for _, name := range names {
		if _, ours := timeOf(name); ours && path.Base(name) == manifestFile {
			m, err := readManifest(ctx, from, name)
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", name, err)
			}
			all = append(all, m)
		}
	}
	return all, nil
}

func timeOf(name string) (at time.Time, ours bool) {
	at, err := time.Parse(folderLayout, path.Dir(name))
	return at, err == nil
}

func readManifest(ctx context.Context, from store, name string) (m manifest, err error) {
	content, err := from.get(ctx, name)
	if err != nil {
		return m, err
	}
	defer content.Close()
	if err := json.NewDecoder(content).Decode(&m); err != nil {
		return m, err
	}
	if m.Format != format {
		return m, fmt.Errorf("it has the format %d, and this operator knows only %d", m.Format, format)
	}
	return m, nil
}

// A route leads to a point in time, from one backup's snapshot through the log of the same or of the next.
type route struct {
	Snapshot, Log manifest
	Time          time.Time
}

// routeTo finds the route to a time, or with none to the newest backup's.
func (c catalog) routeTo(at time.Time) (route, error) {
	if len(c) == 0 {
		return route{}, fmt.Errorf("%w: the store has no backup of that cluster", ErrHopeless)
	}
	if at.IsZero() {
		at = c[len(c)-1].Time
	}
	for _, m := range c {
		base := slices.IndexFunc(c, func(earlier manifest) bool { return earlier.Time.Equal(m.Follows) })
		switch {
		case at.Equal(m.Time):
			return route{m, m, at}, nil
		case base >= 0 && at.After(m.Follows) && at.Before(m.Time):
			return route{c[base], m, at}, nil
		}
	}
	return route{}, fmt.Errorf("%w: no backup covers %s; they cover %s", ErrHopeless, at.UTC().Format(time.RFC3339Nano), c)
}

// String gives the times that can be restored.
func (c catalog) String() string {
	var text bytes.Buffer
	for i, m := range c {
		joined := i > 0 && m.Follows.Equal(c[i-1].Time)
		switch {
		case joined && i+1 < len(c) && c[i+1].Follows.Equal(m.Time):
			continue
		case joined:
			text.WriteString(" to ")
		case i > 0:
			text.WriteString(", ")
		}
		text.WriteString(m.Time.UTC().Format(time.RFC3339Nano))
	}
	return text.String()
}

// sweep removes what failed backups have left, which could keep the store full for good. One that is
// being stored at this moment loses its manifest too: here, or when it finds that its files have gone.
func sweep(ctx context.Context, from store) error {
	names, err := from.list(ctx)
	if err != nil {
		return fmt.Errorf("list the backups: %w", err)
	}
	for _, name := range names {
		manifest := path.Dir(name) + "/" + manifestFile
		if _, ours := timeOf(name); ours && !slices.Contains(names, manifest) {
			if err := errors.Join(from.remove(ctx, name), from.remove(ctx, manifest)); err != nil {
				return fmt.Errorf("remove %s: %w", name, err)
			}
		}
	}
	return nil
}

// confirm withdraws a backup whose files another Job has swept.
func (m manifest) confirm(ctx context.Context, in store) error {
	names, err := in.list(ctx)
	if err != nil || slices.Contains(names, m.file(snapshotFile)) && slices.Contains(names, m.file(logFile)) {
		return err
	}
	return errors.Join(errors.New("another backup has begun meanwhile"), in.remove(ctx, m.file(manifestFile)))
}

// prune removes all that is older than the newest backups, and returns those that stay.
func (c catalog) prune(ctx context.Context, from store, keep int) (catalog, error) {
	kept := c[max(0, len(c)-keep):]
	names, err := from.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the backups: %w", err)
	}
	// The manifest sorts first, so a backup that is half removed is none.
	for _, name := range names {
		if at, ours := timeOf(name); ours && at.Before(kept[0].Time) {
			if err := from.remove(ctx, name); err != nil {
				return nil, fmt.Errorf("remove %s: %w", name, err)
			}
		}
	}
	return kept, nil
}
