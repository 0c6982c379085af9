package launcher

import (
	"testing"

	"github.com/seatrial/seatrial/internal/history"
)

func TestAnExitIsPutDownOnlyToBeingCutOffFromTheAPIOrTheLease(t *testing.T) {
	const me = "controller/op/0"
	began := func(kind string, party history.Party, from ...history.Party) history.Entry {
		return history.Entry{Fault: &history.Fault{ID: 1, Phase: history.Began, Kind: kind, Parties: []history.Party{party}, From: from, Summary: kind}}
	}
	ended := history.Entry{Fault: &history.Fault{ID: 1, Phase: history.Ended}}
	lease := func(code int, revision int64, fault string) history.Entry {
		return history.Entry{Request: &history.Request{
			Party: me, Verb: "update", Group: "coordination.k8s.io", Resource: "leases", Name: "lock", Code: code, Revision: revision, Fault: fault,
		}}
	}
	renewal := lease(200, 7, "")
	release := lease(200, 8, "")
	release.Request.Released = true
	work := history.Entry{Request: &history.Request{Party: me, Verb: "create", Resource: "secrets", Code: 201}}
	failedWork := history.Entry{Request: &history.Request{Party: me, Verb: "create", Resource: "secrets", Code: 500, Fault: "error"}}

	for name, test := range map[string]struct {
		entries []history.Entry
		want    string
	}{
		"no fault":                             {[]history.Entry{renewal, work}, ""},
		"an error in its work":                 {[]history.Entry{renewal, began("error", me), failedWork}, ""},
		"errors on its lease":                  {[]history.Entry{renewal, lease(500, 0, "error"), work}, "error on its lease"},
		"an error on its lease, then renewed":  {[]history.Entry{lease(500, 0, "error"), renewal}, ""},
		"cut from everything":                  {[]history.Entry{began("partition", me)}, "partition"},
		"cut from the API server":              {[]history.Entry{began("partition", me, "apiserver")}, "partition"},
		"the API server cut from it":           {[]history.Entry{began("partition", "apiserver", me)}, "partition"},
		"cut from a pod":                       {[]history.Entry{began("partition", me, "pod/db-0")}, ""},
		"a pod cut from everything":            {[]history.Entry{began("partition", "pod/db-0")}, ""},
		"another replica frozen":               {[]history.Entry{began("freeze", "controller/op/1")}, ""},
		"the API server killed":                {[]history.Entry{began("kill", "apiserver"), ended}, "kill"},
		"thawed, and working without a lease":  {[]history.Entry{renewal, began("freeze", me), ended, work}, "freeze"},
		"thawed, and its lease renewed":        {[]history.Entry{renewal, began("freeze", me), ended, renewal}, ""},
		"thawed, and its lease given up":       {[]history.Entry{renewal, began("freeze", me), ended, release}, "freeze"},
		"its lease given up after no fault":    {[]history.Entry{renewal, release}, ""},
		"thawed and working, never the leader": {[]history.Entry{began("freeze", me), ended, work}, ""},
	} {
		log := &history.Log{}
		for _, entry := range test.entries {
			log.Append(entry)
		}
		r := &replica{party: me, controller: &controller{Launcher: &Launcher{options: Options{History: log}}}}
		if got := r.faultBehindExit(&incarnation{}); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheTakenPortIsFoundInWhatProgramsSay(t *testing.T) {
	for line, want := range map[string]string{
		`ERROR setup unable to start manager {"error": "error listening on :8081: listen tcp :8081: bind: address already in use"}`: "8081",
		`OSError: [Errno 98] error while attempting to bind on address ('0.0.0.0', 8080): address already in use`:                   "8080",
		`12:00:01 OSError: [Errno 98] Address already in use`:                                                                       "",
		`Error: listen EADDRINUSE: address already in use :::3000`:                                                                  "",
	} {
		if found := addressInUse.FindStringSubmatch(line); found == nil || found[1] != want {
			t.Errorf("%s: got %q, want %q", line, found, want)
		}
	}
}
