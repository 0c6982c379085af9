package report

import (
	"cmp"
	"errors"
	"fmt"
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
	"github.com/seatrial/seatrial/internal/host/outdir"
	"github.com/seatrial/seatrial/internal/report/redact"
)

// The names in an output directory.
const (
	jsonFile    = outdir.ReportFile
	junitFile   = "junit.xml"
	pageFile    = "index.html"
	runsDir     = "runs"
	findingsDir = outdir.FindingsDir
	historyFile = "history.jsonl"
	logsDir     = "logs"
)

// Directory is an output directory that is in use. It is safe for concurrent use,
// and only one command has it at a time.
type Directory struct {
	path   string
	ledger *ledger
	// source is set if the directory's own report.json is what is being rendered.
	source *Report
	// resumed is the exploration that the command goes on with. It stands in every report that has none.
	resumed *Exploration
}

// Open makes the directory, and removes the reports and runs that an earlier command
// left there. Findings stay, because they are what the next command replays. Until
// they are written again, the reports say that the command has not finished, so none
// is green however it ends. The caller must close the Directory.
func Open(dir string) (*Directory, error) { return (&Directory{path: dir}).open() }

// ErrNothingToResume says that a directory holds no exploration.
var ErrNothingToResume = errors.New("there is no exploration to resume")

// Resume is Open for a command that goes on with the directory's exploration, and so keeps the runs of its findings too.
func Resume(dir string) (*Directory, error) {
	earlier, err := read(dir)
	if err == nil && earlier.Exploration == nil {
		err = fmt.Errorf("%s is not the report of one", filepath.Join(dir, jsonFile))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNothingToResume, err)
	}
	return (&Directory{path: dir, resumed: earlier.Exploration}).open()
}

// Resumed is the exploration that Resume found, or nil.
func (d *Directory) Resumed() *Exploration { return d.resumed }

// keeps reports whether a name that an earlier command left is to stay.
func (d *Directory) keeps(name string) bool {
	return isFinding(name) || slices.ContainsFunc(Report{Exploration: d.resumed}.findings(), func(f Finding) bool {
		return f.Run != nil && f.Run.Dir != "" && strings.HasPrefix(name+"/", f.Run.Dir+"/")
	})
}

func (d *Directory) open() (*Directory, error) {
	dir := d.path
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, d.failed(err)
	}
	if err := d.lock(jsonFile, junitFile, pageFile); err != nil {
		return nil, err
	}
	err := d.failed(errors.Join(d.ledger.remove(func(name string) bool { return !d.keeps(name) }), d.ledger.compact()))
	if err == nil {
		err = d.Write(Report{Errors: []string{unfinished}})
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

const unfinished = "the command has not finished: it is still at work, was killed, or could not write here"

// lock takes the directory, and withdraws the named reports. They are withdrawn
// even if it cannot be taken, unless that is because they are another command's.
func (d *Directory) lock(reports ...string) (err error) {
	if d.ledger, err = openLedger(d.path); errors.Is(err, ErrInUse) {
		return d.failed(err)
	}
	if err = cmp.Or(err, d.withdraw(reports...)); err != nil && d.ledger != nil {
		err = errors.Join(err, d.Close())
	}
	return d.failed(err)
}

// Close lets the next command have the directory.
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
func (d *Directory) SaveRun(redactor *redact.Redactor, run *verdict.Run, entries []history.Entry, logs *logbook.Book) error {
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
	made, err := d.addFile(findingsDir, slug(name), ".yaml", scenario)
	if err != nil {
		return "", d.failed(fmt.Errorf("save finding %s: %w", name, err))
	}
	return filepath.Join(d.path, made), nil
}

// addFile writes a new file, which a later command removes unless it has been edited.
func (d *Directory) addFile(parent, base, extension string, content []byte) (string, error) {
	made, err := d.claim(parent, base, extension, func(path string) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		return errors.Join(err, file.Close())
	})
	if err == nil {
		err = d.ledger.add(record{Name: made, SHA256: digest(content)})
	}
	return made, err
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
// make. The file system decides what is taken, since it may ignore case.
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
