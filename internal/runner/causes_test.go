package runner_test

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/report"
)

func TestAFailureNamesWhatTheRealNetworkRefused(t *testing.T) {
	t.Parallel()
	networktest.NeedNamespaces(t)
	text := report.RunText(run(t, load(t, "testdata/network/refused.yaml")[0], 1).Run, "")
	for note, want := range map[string]bool{
		"note: a connection to port 5432 of pod/p was refused, as it is a stub":             true,
		"note: the name db-0.db does not resolve: no Service has it":                        true,
		"note: the name bucket.example does not resolve, as it lies outside":                true,
		"note: a connection to 192.0.2.1:443 was refused, as it would leave the run's netw": true,
		"the name late": false,
	} {
		if strings.Contains(text, note) != want {
			t.Errorf("want %q to be there: %t; got\n%s", note, want, text)
		}
	}
}

func TestAFailureSaysWhyAWebhookCouldNotBeCalled(t *testing.T) {
	t.Parallel()
	text := report.RunText(run(t, load(t, "testdata/uncalled.yaml")[0], 1).Run, "")
	if want := "note: the webhook secrets.example.com could not be called: nothing is behind its Service"; !strings.Contains(text, want) {
		t.Errorf("want %q, got\n%s", want, text)
	}
}
