package explore

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func TestAStoryTellsARoundOfRetriesOnce(t *testing.T) {
	request := func(verb, resource string, code int, fault string) history.Entry {
		return history.Entry{Request: &history.Request{Party: "controller/operator/1", Verb: verb, Resource: resource, Name: "a", Code: code, Fault: fault}}
	}
	entries := []history.Entry{
		{Step: &history.Step{Phase: history.Began, Verb: "apply", Summary: "apply widget/a", Position: source.Position{Line: 6}}},
		request("get", "secrets", 404, ""), request("create", "secrets", 201, ""), request("create", "events", 201, ""),
	}
	for range 3 {
		entries = append(entries, request("create", "pods", 500, "error"), request("create", "secrets", 409, ""))
	}
	entries = append(entries, request("create", "pods", 201, ""))
	want := []string{
		"line 6: apply widget/a",
		"  operator: create secrets a",
		"> operator: create pods a: made to fail (3 times)",
		"  operator: create secrets a: already exists (3 times)",
		"  operator: create pods a",
	}
	if diff := cmp.Diff(want, narrate(entries, nil)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
