package report

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/host/outdir"
	"github.com/seatrial/seatrial/internal/report/page"
)

// everyReport ends with report.json, which thus changes only if the others have.
var everyReport = []string{pageFile, junitFile, jsonFile}

// openings tell the reports that Seatrial wrote from other files of the same names.
var openings = map[string]*regexp.Regexp{
	jsonFile:  outdir.ReportOpening,
	junitFile: regexp.MustCompile("^" + regexp.QuoteMeta(junitOpening)),
	pageFile:  regexp.MustCompile(regexp.QuoteMeta(page.Signature)),
}

// Write writes report.json, junit.xml and index.html, each whole or not at all.
// If one cannot be written, the others say so.
func (d *Directory) Write(r Report) error {
	err := d.replace(r, everyReport...)
	if err != nil {
		d.salvage(r.withError(err.Error()))
	}
	return err
}

// salvage writes those reports that it can. Its caller already has an error to tell of.
func (d *Directory) salvage(r Report) {
	// This also makes room for the smaller ones, which go first.
	_ = d.withdraw(pageFile, junitFile)
	for _, name := range slices.Backward(everyReport) {
		_ = d.replace(r, name)
	}
}

func (d *Directory) replace(r Report, names ...string) error {
	drafts, err := d.draft(r, names...)
	if err != nil {
		return err
	}
	return d.publish(drafts)
}

// draft is a report that is written and not yet in its place.
type draft struct{ name, path string }

// draft writes all of the named reports, or none.
func (d *Directory) draft(r Report, names ...string) ([]draft, error) {
	if r.Exploration == nil {
		r.Exploration = d.resumed
	}
	r = r.clone()
	r.Version, r.Errors = formatVersion, r.problems()
	var drafts []draft
	for _, name := range names {
		hidden := "." + name + "." + rand.Text()
		drafts = append(drafts, draft{name: name, path: filepath.Join(d.path, hidden)})
		err := d.ledger.add(record{Name: hidden})
		if err == nil {
			err = create(filepath.Join(d.path, hidden), func(w io.Writer) error { return d.render(w, name, r) })
		}
		if err != nil {
			discard(drafts)
			return nil, d.failed(fmt.Errorf("write %s: %w", name, err))
		}
	}
	return drafts, nil
}

func (d *Directory) render(w io.Writer, name string, r Report) error {
	switch name {
	case junitFile:
		return writeJUnit(w, r, d.path)
	case pageFile:
		return page.Write(w, pageOf(r, d.path))
	}
	if d.source != nil {
		// It gains only errors, so that a shard can still be merged with the others.
		added := slices.DeleteFunc(slices.Clone(r.Errors), func(problem string) bool { return slices.Contains(d.source.Errors, problem) })
		r = d.source.clone()
		r.Errors, r.RenderErrors = slices.Concat(r.Errors, added), added
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

func create(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	return errors.Join(err, file.Close())
}

// discard removes drafts. Any that stays is in the ledger, for the next command to remove.
func discard(drafts []draft) {
	for _, draft := range drafts {
		_ = os.Remove(draft.path)
	}
}

// publish puts drafts in their places.
func (d *Directory) publish(drafts []draft) error {
	for _, draft := range drafts {
		err := d.setAside(draft.name)
		if err == nil {
			err = os.Rename(draft.path, filepath.Join(d.path, draft.name))
		}
		if err != nil {
			discard(drafts)
			return d.failed(fmt.Errorf("write %s: %w", draft.name, err))
		}
	}
	return nil
}

// setAside renames a file that has a report's name and is not ours, so that it is not lost.
func (d *Directory) setAside(name string) error {
	target := filepath.Join(d.path, name)
	if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) || d.holdsOwn(name) {
		return nil
	}
	_, err := d.claim(".", name, ".bak", func(aside string) error {
		if _, err := os.Lstat(aside); err == nil {
			return fs.ErrExist
		}
		return os.Rename(target, aside)
	})
	return err
}

// withdraw removes those of the named reports that are ours, which needs no room on
// the disk. In a directory that cannot be written it empties them.
func (d *Directory) withdraw(names ...string) (err error) {
	for _, name := range names {
		if !d.holdsOwn(name) {
			continue
		}
		path := filepath.Join(d.path, name)
		if unremoved := os.Remove(path); unremoved != nil {
			err = errors.Join(err, unremoved, os.Truncate(path, 0))
		}
	}
	return err
}

func (d *Directory) holdsOwn(name string) bool {
	return outdir.Opens(filepath.Join(d.path, name), openings[name])
}
