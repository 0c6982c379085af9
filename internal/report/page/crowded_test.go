package page_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/report/redact"
)

// script writes out a history, with an entry every 10 ms.
type script []history.Entry

func (s *script) add(entry history.Entry) {
	entry.Seq, entry.At = len(*s), time.UnixMilli(int64(10*len(*s)))
	*s = append(*s, entry)
}

// change takes the object as "Kind/name", and further fields of its metadata in JSON.
func (s *script) change(what history.ChangeType, object string, metadata ...string) {
	kind, name, _ := strings.Cut(object, "/")
	s.add(history.Entry{Change: &history.Change{
		Revision: int64(len(*s) + 1), Type: what, Key: history.Key{Kind: kind, Name: name}, Resource: strings.ToLower(kind) + "s", UID: object,
		Object: fmt.Appendf(nil, `{"metadata":{%s}}`, strings.Join(metadata, ",")),
	}})
}

// request takes the object as "resource/name".
func (s *script) request(verb, object string, code int, fault string) {
	resource, name, _ := strings.Cut(object, "/")
	s.add(history.Entry{Request: &history.Request{Party: "controller/operator/0", Verb: verb, Resource: resource, Name: name, Code: code, Fault: fault}})
}

// alikeNames differ only at their ends, or only in their middles.
var alikeNames = []string{
	"PersistentVolumeClaim/data-of-the-orders-cluster-0", "PersistentVolumeClaim/data-of-the-orders-cluster-1",
	"ConfigMap/the-orders-cluster-east-generated-server-configuration", "ConfigMap/the-orders-cluster-west-generated-server-configuration",
}

// crowded has more lanes, tracks and events than a small window has room for.
func crowded() script {
	var s script
	s.change(history.Created, "Service/db")
	s.change(history.Created, "Service/db-primary")
	s.request("get", "services/db", 500, "error")
	s.request("get", "services/db-primary", 200, "")
	s.request("patch", "services/db", 200, "")
	s.request("patch", "services/db-primary", 200, "")
	for _, name := range alikeNames {
		s.change(history.Created, name)
	}
	for i := range 24 {
		s.change(history.Created, fmt.Sprint("Pod/db-", i), `"labels":{"example.com/role":"replica"}`)
		s.request("patch", fmt.Sprint("pods/db-", i), 200, "")
	}
	for i := range 8 {
		s.add(history.Entry{Fault: &history.Fault{ID: i, Phase: history.Began, Kind: "freeze", Summary: fmt.Sprint("freeze pod/db-", 10+i)}})
	}
	s.request("list", "secrets", 500, "error")
	s.change(history.Updated, "Pod/db-2", `"labels":{"example.com/role":"primary"}`)
	s.request("get", "pods/db-2", 200, "")
	return s
}

const sameName = "error on get services db, at apply widget/a (line 6)"

// explored renders a finding with a long story for each history. All have the same name.
func explored(t *testing.T, histories ...script) string {
	t.Helper()
	dir := t.TempDir()
	d, err := report.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	exploration := &report.Exploration{Planned: 2, Ran: 2, Fired: 2}
	for i, entries := range histories {
		finding := report.Finding{File: fmt.Sprintf("findings/found-%d.yaml", i), Fault: sameName, Summary: fmt.Sprint("symptom ", i)}
		for line := range 22 {
			finding.Story = append(finding.Story, fmt.Sprint("  operator: patch pods db-", line))
		}
		finding.Run = &verdict.Run{Name: "found", File: finding.File, Verdict: verdict.Fail, Failure: &verdict.Failure{Seq: len(entries) - 1}}
		err = errors.Join(err, d.SaveRun(redact.Of(nil, entries), finding.Run, entries, nil))
		exploration.Findings = append(exploration.Findings, finding)
	}
	if err := errors.Join(err, d.Write(report.Report{Exploration: exploration}), d.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}

// listed renders runs that have no history.
func listed(t *testing.T, runs ...verdict.Run) string {
	t.Helper()
	dir := t.TempDir()
	d, err := report.Open(dir)
	if err == nil {
		err = errors.Join(d.Write(report.Report{Runs: runs}), d.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
