package watch

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
)

// longestStreak is how many rounds in a row the inputs in a directory may change during, before that is put down to the runs.
const longestStreak = 3

// UntilOutdated calls run with a context that ends if something is saved that one of the files' scenarios
// needs, and returns what that was. run must not use the Watcher.
func (w *Watcher) UntilOutdated(ctx context.Context, files []string, run func(context.Context)) (saved []string) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		// If the files cannot be watched, the run goes on, and Wait says so.
		saved, _ = w.await(ctx, func(now map[string]snapshot) (changed []string) {
			for _, file := range files {
				// A new file may be one that a script is about to remove again.
				changed = append(changed, slices.DeleteFunc(w.excuse(file, now[file]).differences(now[file]), func(path string) bool {
					return w.loaded[file][path] == stamp{}
				})...)
			}
			return slices.Compact(slices.Sorted(slices.Values(changed)))
		})
		if len(saved) > 0 {
			cancel()
		}
	})
	run(ctx)
	cancel()
	watching.Wait()

	now := w.snapshots(w.disk.look())
	for file := range now {
		w.loaded[file] = w.excuse(file, now[file])
	}
	w.countStreaks(files, now)
	return saved
}

// excuse returns a file's inputs as they were loaded, but with the changes that the runs
// may have made themselves, and that would otherwise start them again for ever.
func (w *Watcher) excuse(file string, now snapshot) snapshot {
	excused := maps.Clone(w.loaded[file])
	for _, path := range excused.differences(now) {
		was, is := excused[path], now[path]
		if was.modified = is.modified; was == is || is.output || mayBeWrittenBy(file, path) && w.streaks[filepath.Dir(path)] >= longestStreak {
			excused[path] = is
		}
	}
	return excused
}

func mayBeWrittenBy(file, path string) bool {
	return path != absolute(file) && filepath.Ext(path) != ".go"
}

func (w *Watcher) countStreaks(files []string, now map[string]snapshot) {
	changedIn := map[string]bool{}
	for _, file := range files {
		for path := range w.loaded[file] {
			changedIn[filepath.Dir(path)] = false
		}
	}
	for _, file := range files {
		for _, path := range w.loaded[file].differences(now[file]) {
			if mayBeWrittenBy(file, path) {
				changedIn[filepath.Dir(path)] = true
			}
		}
	}
	for dir, changed := range changedIn {
		switch {
		case w.streaks[dir] >= longestStreak:
		case !changed:
			delete(w.streaks, dir)
		default:
			if w.streaks[dir]++; w.streaks[dir] == longestStreak {
				w.options.Note(fmt.Sprintf("the runs seem to write to %s, so from now on only a save between rounds counts there", dir))
			}
		}
	}
}
