// Package page renders index.html: one file that needs no network.
//
// Each run's timeline is embedded compressed and is unpacked only when the run
// is opened, so the page's speed does not depend on how many there are. Users'
// text reaches the page only as JSON, and the script shows it only as text.
package page

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"text/template"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/report/timeline"
)

// Signature is near the top of every page that Seatrial writes.
const Signature = `<meta name="generator" content="Seatrial">`

// Page is what index.html shows. script/types.js mirrors it.
type Page struct {
	Totals string `json:"totals"`
	// Errors and Notes are about the report as a whole.
	Errors []string `json:"errors,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// Sections and their Items are listed in this order.
	Sections []Section `json:"sections"`
	Items    []Item    `json:"items"`
}

// Section heads the items of one status, in the words of the totals.
type Section struct {
	Status Status `json:"status"`
	Title  string `json:"title"`
}

// Status is what became of an item.
type Status string

// The statuses.
const (
	Found      Status = "found"
	Failed     Status = "fail"
	Invalid    Status = "invalid"
	Errored    Status = "inconclusive"
	Unrepeated Status = "unrepeated"
	Passed     Status = "pass"
)

// Item is a run or a finding.
type Item struct {
	// ID is the fragment that links to it.
	ID          string `json:"id"`
	Status      Status `json:"status"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Summary tells apart, in the list, findings of the same name.
	Summary  string `json:"summary,omitempty"`
	Warnings int    `json:"warnings,omitempty"`
	// Took and Facts are shown beside the name and below it.
	Took  string   `json:"took,omitempty"`
	Facts []string `json:"facts,omitempty"`
	// Text is the failure or the story, as a terminal shows it, and Replay the command that repeats it.
	Text    string            `json:"text,omitempty"`
	Replay  string            `json:"replay,omitempty"`
	Traffic []verdict.Traffic `json:"traffic,omitempty"`
	// Absence says why the item has no timeline.
	Absence string `json:"absence,omitempty"`
	// Timeline is called once, and is nil if the run was not saved.
	Timeline func() (*timeline.Timeline, error) `json:"-"`
}

//go:embed page.html style script
var assets embed.FS

var frame = template.Must(template.ParseFS(assets, "page.html"))

// timelineBudget is the size after which the page takes no more timelines of runs that passed.
const timelineBudget = 64 << 20

// Write renders the page. A timeline that cannot be loaded is explained in its place.
func Write(w io.Writer, page Page) error { return write(w, page, timelineBudget) }

func write(w io.Writer, page Page, budget int) error {
	style, err := bundle("style/*.css")
	if err != nil {
		return err
	}
	script, err := bundle("script/*.js")
	if err != nil {
		return err
	}
	script = "\"use strict\";\n" + script + "start();\n"
	parts := map[string]string{"Signature": Signature, "Style": style, "StyleHash": hash(style), "Script": script, "ScriptHash": hash(script)}
	if err := frame.ExecuteTemplate(w, "opening", parts); err != nil {
		return err
	}

	page.Items = append([]Item{}, page.Items...)
	packer := packer{gzip: gzip.NewWriter(nil)}
	for i := range page.Items {
		item := &page.Items[i]
		switch {
		case item.Timeline == nil:
			item.Absence = "This run's history was not saved."
		case budget <= 0 && item.Status == Passed:
			item.Absence = "The page is full, so it leaves out this passing run's timeline. Its history is in the runs directory."
		default:
			element, err := packer.timeline(i, item)
			if err != nil {
				item.Absence = "This run's history cannot be shown: " + err.Error()
			}
			if _, err := w.Write(element); err != nil {
				return err
			}
			budget -= len(element)
		}
	}

	// Marshal escapes "<", so no text can end the element that holds it.
	data, err := json.Marshal(page)
	if err != nil {
		return err
	}
	parts["Data"] = string(data)
	return frame.ExecuteTemplate(w, "closing", parts)
}

// bundle joins the assets that match a pattern.
func bundle(pattern string) (string, error) {
	names, err := fs.Glob(assets, pattern)
	if err != nil {
		return "", err
	}
	var joined []byte
	for _, name := range names {
		content, err := assets.ReadFile(name)
		if err != nil {
			return "", err
		}
		joined = append(joined, content...)
	}
	// A browser hashes the text after it has normalised its line ends.
	return string(bytes.ReplaceAll(joined, []byte("\r\n"), []byte("\n"))), nil
}

// hash names a script or a style in the page's content security policy.
func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// packer turns timelines into elements. It keeps its compressor, which is costly to make.
type packer struct {
	out  bytes.Buffer
	gzip *gzip.Writer
}

// timeline returns the elements of one item. They are valid until the next call.
func (p *packer) timeline(index int, item *Item) ([]byte, error) {
	t, err := item.Timeline()
	if err != nil {
		return nil, err
	}
	p.out.Reset()
	err = p.element(fmt.Sprintf("timeline-%d", index), func(w io.Writer) error { return json.NewEncoder(w).Encode(t) })
	if err != nil {
		return nil, err
	}
	// One object a line lets the script parse only those that it shows.
	err = p.element(fmt.Sprintf("objects-%d", index), func(w io.Writer) error {
		var line []byte
		for _, object := range t.Objects {
			line = append(append(line[:0], bytes.ReplaceAll(object, []byte("\n"), nil)...), '\n')
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p.out.Bytes(), nil
}

func (p *packer) element(id string, fill func(io.Writer) error) error {
	fmt.Fprintf(&p.out, `<script type="application/gzip" id="%s">`, id)
	encoder := base64.NewEncoder(base64.StdEncoding, &p.out)
	p.gzip.Reset(encoder)
	if err := fill(p.gzip); err != nil {
		return err
	}
	err := errors.Join(p.gzip.Close(), encoder.Close())
	p.out.WriteString("</script>\n")
	return err
}
