// Package watch finds the scenarios that saved files affect.
//
// The kernel's events only say when to look. What has changed is found by comparing the files
// with how they were at the last load, so it makes no difference how an editor saves them.
package watch

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
)

const (
	// quiet is how long the files must stay the same before they count as saved, and patience how long that is waited for.
	quiet, patience = 100 * time.Millisecond, 2 * time.Second

	// searched stands in the place of a scenario file for the paths in which those are looked for.
	searched = ""
)

// Options say what is watched besides the scenarios' own inputs.
type Options struct {
	// Paths are where the scenarios are.
	Paths []string
	// Also are files and directories that affect every scenario.
	Also []string
	// Out is the directory of the reports, which affects none.
	Out string
	// Note is told when the runs are found to write their own inputs.
	Note func(string)
}

// Watcher is for one goroutine, which calls Load, UntilOutdated and Wait in turn.
type Watcher struct {
	options  Options
	notifier *notifier
	disk     *disk
	// sources has those of each Go package, until one of them changes.
	sources map[goPackage]*sources

	// These are by scenario file.
	selections map[string][]selection
	loaded     map[string]snapshot
	stale      map[string]bool

	// streaks counts, for a directory, the rounds in a row during which an input in it has changed.
	streaks map[string]int
}

// New returns a Watcher to which every scenario is stale. The caller must close it.
func New(options Options) (*Watcher, error) {
	notifier, err := newNotifier()
	if err != nil {
		return nil, err
	}
	return &Watcher{
		options: options, notifier: notifier, disk: newDisk(options.Out),
		sources: map[goPackage]*sources{}, stale: map[string]bool{}, streaks: map[string]int{},
	}, nil
}

// Close stops watching.
func (w *Watcher) Close() error { return w.notifier.close() }

// Load calls load, which passes its argument on as scenario.Options.OnInput. Whether or not that succeeds, what
// the scenarios were found to need is watched from then on. It reports whether a Go package has to be built again.
func (w *Watcher) Load(ctx context.Context, load func(onInput func(file string, input scenario.Input))) (rebuild bool) {
	began := time.Now()
	inputs := map[string][]scenario.Input{}
	load(func(file string, input scenario.Input) { inputs[file] = append(inputs[file], input) })

	view := w.disk.look()
	maps.DeleteFunc(w.sources, func(_ goPackage, s *sources) bool {
		changed := !maps.Equal(s.listed, view.snapshot(s.selections))
		rebuild = rebuild || changed
		return changed
	})
	w.selections = map[string][]selection{}
	for _, path := range w.options.Paths {
		w.selections[searched] = append(w.selections[searched], selection{path: absolute(path), takes: documents, recursive: true})
	}
	for file, needed := range inputs {
		w.selections[file] = w.selectInputs(ctx, view, needed)
	}

	before := w.loaded
	w.loaded = w.snapshots(view)
	for file, files := range w.loaded {
		w.stale[file] = w.stale[file] || !maps.Equal(files, before[file])
		files.doubt(began)
	}
	return rebuild
}

// Stale reports whether a scenario file, or anything that it needs, has changed since it was last Done.
func (w *Watcher) Stale(file string) bool { return w.stale[file] }

// Done says that the scenarios of a file have been run as they were loaded.
func (w *Watcher) Done(file string) { delete(w.stale, file) }

// Wait returns the absolute paths of the files that have changed since Load, once there are any.
func (w *Watcher) Wait(ctx context.Context) ([]string, error) {
	return w.await(ctx, func(now map[string]snapshot) []string { return differences(w.loaded, now) })
}

func (w *Watcher) await(ctx context.Context, changes func(now map[string]snapshot) []string) ([]string, error) {
	for {
		now, err := w.lookAndWatch()
		if err != nil {
			return nil, err
		}
		if len(changes(now)) == 0 {
			if err := w.notifier.wait(ctx); err != nil {
				return nil, err
			}
		}
		if now, err = w.settle(ctx); err != nil {
			return nil, err
		}
		if changed := changes(now); len(changed) > 0 {
			return changed, nil
		}
	}
}

// lookAndWatch returns the files as they are. Any later change will end the notifier's wait.
func (w *Watcher) lookAndWatch() (map[string]snapshot, error) {
	for dirs := w.notifier.dirs; ; {
		if err := w.notifier.watch(dirs); err != nil {
			return nil, err
		}
		view := w.disk.look()
		now := w.snapshots(view)
		if maps.Equal(view.dirs, dirs) {
			return now, nil
		}
		dirs = view.dirs
	}
}

// settle returns the files once they stay the same: a save may be several steps, and a checkout many saves.
func (w *Watcher) settle(ctx context.Context) (map[string]snapshot, error) {
	now := w.snapshots(w.disk.look())
	for began := time.Now(); ; {
		select {
		case <-time.After(quiet):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		before := now
		if now = w.snapshots(w.disk.look()); len(differences(before, now)) == 0 || time.Since(began) > patience {
			return now, nil
		}
	}
}

func (w *Watcher) snapshots(v *view) map[string]snapshot {
	all := map[string]snapshot{}
	for file, selections := range w.selections {
		all[file] = v.snapshot(selections)
	}
	return all
}

func differences(before, after map[string]snapshot) (paths []string) {
	for file := range after {
		paths = append(paths, before[file].differences(after[file])...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
