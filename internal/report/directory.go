package report

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/report/page"
	"github.com/seatrial/seatrial/internal/report/redact"
)

// The names in an output directory.
const (
	jsonFile    = "report.json"
	junitFile   = "junit.xml"
	pageFile    = "index.html"
	runsDir     = "runs"
	findingsDir = "findings"
	historyFile = "history.jsonl"
	logsDir     = "logs"
)

// openings tell the reports that Seatrial wrote from other files of the same names.
var openings = map[string]*regexp.Regexp{
	jsonFile:  regexp.MustCompile(`^\{\s*"version": \d+,\s*"seed":`),
	junitFile: regexp.MustCompile("^" + regexp.QuoteMeta(junitOpening)),
	pageFile:  regexp.MustCompile(regexp.QuoteMeta(page.Signature)),
}

// Directory is an output directory that is in use. It is safe for concurrent
// use, and several processes may use one at once: they keep their runs apart,
// and the last to finish has the report.
type Directory struct {
	path   string
	ledger *ledger
}

// Open makes the directory, proves that it can be written, and removes the
// reports and runs that an earlier command left there. Findings stay, because
// they are what the next command replays. The caller must close the Directory.
func Open(dir string) (*Directory, error) { return open(dir, true) }

func open(dir string, fresh bool) (*Directory, error) {
	d := &Directory{path: dir}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, d.failed(err)
	}
	var err error
	d.ledger, err = openLedger(dir, func(l *ledger) error {
		if !fresh {
			return nil
		}
		for name := range openings {
			if d.holdsOwn(name) {
				if err := os.Remove(filepath.Join(dir, name)); err != nil {
					return err
				}
			}
		}
		return l.remove(func(name string) bool { return !isFinding(name) })
	})
	if err != nil {
		return nil, d.failed(err)
	}
	// The ledger may be writable in a directory that is not.
	probe, err := os.CreateTemp(dir, ".probe")
	if err == nil {
		err = errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		return nil, d.failed(errors.Join(err, d.Close()))
	}
	return d, nil
}

// Close lets the next command clear the directory.
func (d *Directory) Close() error { return d.ledger.close() }

// Path is the directory as it was given to Open.
func (d *Directory) Path() string { return d.path }

func (d *Directory) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("output directory %s: %w", d.path, err)
}

// SaveRun saves a run's history and logs, with the values of its Secrets
// redacted. It redacts run too, and sets run.Dir. Logs may be nil.
func (d *Directory) SaveRun(run *verdict.Run, entries []history.Entry, logs *logbook.Book) error {
	redactor := redact.For(entries)
	*run = redactor.Run(*run)
	var err error
	run.Dir, err = d.addRun(run.Name, func(dir string) error {
		file, err := os.Create(filepath.Join(dir, historyFile))
		if err != nil {
			return err
		}
		err = history.Write(file, func(yield func(history.Entry) bool) {
			for _, entry := range entries {
				if !yield(redactor.Entry(entry)) {
					return
				}
			}
		})
		if err = errors.Join(err, file.Close()); err != nil || logs == nil {
			return err
		}
		return logs.Save(filepath.Join(dir, logsDir), redactor.String)
	})
	if err != nil {
		return d.failed(fmt.Errorf("save run %s: %w", run.Name, err))
	}
	return nil
}

// addRun has fill write into a new directory, and returns that as a verdict.Run's Dir.
func (d *Directory) addRun(name string, fill func(dir string) error) (string, error) {
	made, err := d.claim(runsDir, slug(name), "", func(dir string) error { return os.Mkdir(dir, 0o777) })
	if err != nil {
		return "", err
	}
	filled := fill(filepath.Join(d.path, made))
	var records []record
	walked := fs.WalkDir(os.DirFS(d.path), made, func(name string, _ fs.DirEntry, err error) error {
		records = append(records, record{Name: name})
		return err
	})
	if err := errors.Join(filled, walked, d.ledger.add(records...)); err != nil {
		return "", err
	}
	return made, nil
}

// FindingsDir is where SaveFinding puts its files, so a finding's paths are relative to it.
func (d *Directory) FindingsDir() string { return filepath.Join(d.path, findingsDir) }

// SaveFinding writes a scenario under a name like the given one, and returns its path.
func (d *Directory) SaveFinding(name string, scenario []byte) (string, error) {
	made, err := d.claim(findingsDir, slug(name), ".yaml", func(path string) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = file.Write(scenario)
		return errors.Join(err, file.Close())
	})
	if err == nil {
		err = d.ledger.add(record{Name: made, SHA256: digest(scenario)})
	}
	if err != nil {
		return "", d.failed(fmt.Errorf("save finding %s: %w", name, err))
	}
	return filepath.Join(d.path, made), nil
}

// DropFindings removes the findings of earlier commands, as an exploration does
// before it begins. It spares those that have been edited since, and the files
// in keep, which are the command's own input.
func (d *Directory) DropFindings(keep ...string) error {
	return d.failed(d.ledger.remove(func(name string) bool {
		return isFinding(name) && !slices.ContainsFunc(keep, func(kept string) bool {
			return sameFile(kept, filepath.Join(d.path, name)) || sameFile(kept, d.FindingsDir())
		})
	}))
}

func isFinding(name string) bool { return path.Dir(name) == findingsDir }

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// claim returns the first of parent/base, parent/base-2 and so on that create can
// make. The file system decides what is taken, since it may ignore case and
// other processes may be at work.
func (d *Directory) claim(parent, base, extension string, create func(path string) error) (string, error) {
	if err := os.MkdirAll(filepath.Join(d.path, parent), 0o777); err != nil {
		return "", err
	}
	name := path.Join(parent, base+extension)
	for n := 2; ; n++ {
		if err := create(filepath.Join(d.path, name)); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		name = path.Join(parent, base+"-"+strconv.Itoa(n)+extension)
	}
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// slug makes any text into a name that is safe in a path, a URL and a shell.
func slug(name string) string {
	const longest = 80
	name = strings.Trim(unsafeInName.ReplaceAllString(name, "-"), "-.")
	if name == "" {
		return "run"
	}
	return strings.TrimRight(name[:min(len(name), longest)], "-.")
}

// Write writes report.json, junit.xml and index.html, each whole or not at all.
func (d *Directory) Write(r Report) error {
	r = r.clone()
	r.Version, r.Errors = formatVersion, r.problems()
	return d.failed(errors.Join(
		d.replace(jsonFile, func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetEscapeHTML(false)
			encoder.SetIndent("", "  ")
			return encoder.Encode(r)
		}),
		d.replace(junitFile, func(w io.Writer) error { return writeJUnit(w, r, d.path) }),
		d.replace(pageFile, func(w io.Writer) error { return page.Write(w, pageOf(r, d.path)) }),
	))
}

// replace puts a report in place. A file of that name that is not ours is renamed, not lost.
func (d *Directory) replace(name string, write func(io.Writer) error) error {
	draft := "." + name + "." + rand.Text()
	if err := d.ledger.add(record{Name: draft}); err != nil {
		return err
	}
	draft = filepath.Join(d.path, draft)
	file, err := os.Create(draft)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err := errors.Join(write(buffered), buffered.Flush(), file.Close()); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	target := filepath.Join(d.path, name)
	if _, err := os.Lstat(target); err == nil && !d.holdsOwn(name) {
		if _, err := d.claim(".", name, ".bak", func(aside string) error {
			if _, err := os.Lstat(aside); err == nil {
				return fs.ErrExist
			}
			return os.Rename(target, aside)
		}); err != nil {
			return err
		}
	}
	return os.Rename(draft, target)
}

func (d *Directory) holdsOwn(name string) bool {
	file, err := os.Open(filepath.Join(d.path, name))
	if err != nil {
		return false
	}
	defer file.Close()
	var opening bytes.Buffer
	_, err = opening.ReadFrom(io.LimitReader(file, 512))
	return err == nil && openings[name].Match(opening.Bytes())
}
