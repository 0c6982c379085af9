package check

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/history"
)

func TestTheWriterOfAChangeIsNamed(t *testing.T) {
	at := time.Date(2026, 1, 1, 0, 0, 5, 0, time.UTC)
	manager := func(name, subresource string, second int) string {
		return fmt.Sprintf(`{"manager":%q,"subresource":%q,"time":"2026-01-01T00:00:0%dZ"}`, name, subresource, second)
	}
	pod := func(revision int64, phase string, managers ...string) history.Entry {
		object := fmt.Sprintf(`{"metadata":{"managedFields":[%s]},"status":{"phase":%q}}`, strings.Join(managers, ","), phase)
		return history.Entry{At: at, Change: &history.Change{Revision: revision, Key: history.Key{Kind: "Pod", Name: "a"}, Object: []byte(object)}}
	}
	// Each request is answered with revision 2, a second after that change.
	request := func(party history.Party, verb string, took time.Duration) history.Entry {
		return history.Entry{At: at.Add(time.Second), Request: &history.Request{Party: party, Verb: verb, Revision: 2, Took: took}}
	}
	operator, kubelet := manager("operator", "", 5), manager("kubelet", "status", 5)
	before := pod(1, "Pending")

	for _, c := range []struct {
		name, want string
		// The change in question is the second entry.
		entries []history.Entry
	}{
		{"the party whose request made it", "controller/a/0", []history.Entry{before, pod(2, "Running", kubelet), request("controller/a/0", "patch", 2*time.Second)}},
		{"not a later write that changed nothing", "kubelet", []history.Entry{before, pod(2, "Running", kubelet), request("controller/a/0", "patch", time.Millisecond)}},
		{"not a reader", "kubelet", []history.Entry{before, pod(2, "Running", kubelet), request("controller/a/0", "get", 2*time.Second)}},
		{"the manager that wrote last", "operator", []history.Entry{before, pod(2, "Pending", manager("earlier", "", 4), operator)}},
		{"of two in one second, the status's when that changed", "kubelet", []history.Entry{before, pod(2, "Running", operator, kubelet)}},
		{"and the other when it did not", "operator", []history.Entry{before, pod(2, "Pending", operator, kubelet)}},
		{"both when there is nothing to compare with", "operator or kubelet", []history.Entry{{Mark: &history.Mark{}}, pod(2, "Pending", operator, kubelet)}},
		{"nobody without managers", "", []history.Entry{before, pod(2, "Running")}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := writerOf(c.entries, 1); got != c.want {
				t.Errorf("the writer is %q, want %q", got, c.want)
			}
		})
	}
}
