package report

import "errors"

// Conclude ends a command: it writes the reports, tells GitHub and prints the summary.
// It returns r with whatever went wrong in that, and the reports are green only if
// what it returns is.
//
// Green reports are put in place last, since the command can fail or be killed until
// then. Any others go first, so that they are there even if the output is not read.
func (d *Directory) Conclude(r Report, terminal *Terminal) Report {
	var held []draft
	fail := func(err error) {
		discard(held)
		held, r = nil, r.withError(err.Error())
		d.salvage(r)
	}
	held, err := d.draft(r, everyReport...)
	if err == nil && r.ExitStatus() != ExitPassed {
		held, err = nil, d.publish(held)
	}
	if err != nil {
		fail(err)
	}
	for {
		if err := NotifyGitHub(verbatim{terminal}, r); err != nil {
			fail(err)
		}
		terminal.Summary(r)
		// This fails at most once, since nothing is held afterwards.
		err := d.publish(held)
		if err == nil {
			return r
		}
		fail(err)
	}
}

// Refusal is the report of a command that ran nothing, because of a mistake in its input.
func Refusal(cause error) Report { return Report{Errors: []string{cause.Error()}} }

// Refuse replaces the reports in dir with a [Refusal].
func Refuse(dir string, cause error) error {
	d, err := Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Write(Refusal(cause)), d.Close())
}

// Annul is Refuse for a directory that may be the command's input. It adds the cause to
// the reports that are there, and loses nothing: rendering them again takes it away.
func Annul(dir string, cause error) error {
	if _, err := read(dir); err != nil {
		d := &Directory{path: dir}
		if !d.holdsOwn(junitFile) && !d.holdsOwn(pageFile) {
			return nil
		}
		if err := d.lock(junitFile, pageFile); err != nil {
			return err
		}
		return d.Close()
	}
	d, err := reopen(dir, cause.Error())
	if err != nil {
		return err
	}
	return errors.Join(d.Write(d.source.withError(cause.Error())), d.Close())
}

// reopen is Open for a directory whose report.json and runs are to be kept. Until they
// are written again, report.json and junit.xml have the given problem, and there is no page.
func reopen(dir, problem string) (*Directory, error) {
	d := &Directory{path: dir}
	if err := d.lock(junitFile, pageFile); err != nil {
		return nil, err
	}
	source, err := read(dir)
	if err == nil {
		d.source = &source
		err = d.replace(source.withError(problem), jsonFile, junitFile)
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}
