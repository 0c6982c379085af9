package launcher

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/runtime/backoff"
	"github.com/seatrial/seatrial/internal/scenario"
)

// A replica that keeps exiting is restarted ever more slowly, as by a kubelet but a
// hundred times as fast.
var restartBackOff = backoff.Policy{First: 100 * time.Millisecond, Longest: 3 * time.Second, ResetAfter: 3 * time.Second}

// afterExit records an exit, and restarts the replica or fails the run.
func (r *replica) afterExit(i *incarnation, code int, stuck error, exits int) {
	requested := i.requested.Load()
	var cause string
	if !requested {
		cause = r.faultBehindExit(i)
	}
	spontaneous := !requested && cause == ""
	switch {
	case stuck != nil:
		i.failure = r.failure(fmt.Sprintf("%s cannot be killed: %v", r.party, stuck))
	case spontaneous && !r.spec.MayExit:
		i.failure = r.explainExit(i, code)
	case cause != "":
		r.note("it %s, which is put down to %s", describeExit(code), cause)
	}
	if r.ctx.Err() == nil {
		r.options.History.Append(history.Entry{Process: &history.Process{Party: r.party, Phase: history.Ended, ExitCode: code, Spontaneous: spontaneous}})
	}
	if i.failure != nil {
		r.fail(i.failure)
	}
	if cause != "" && !r.spec.Restart {
		r.expectExit(true)
	}
	close(i.ended)
	if i.failure != nil {
		return
	}

	if requested || code == 0 || restartBackOff.Resets(i.began.At) {
		exits = 0
	}
	if !requested {
		select {
		case <-time.After(restartBackOff.Delay(exits + 1)):
			exits++
		case <-r.ctx.Done():
		}
	}
	if err := r.restart(exits); err != nil {
		r.fail(err)
	}
}

// faultBehindExit names the fault, if any, that had kept an incarnation from the
// API server or from its lease when it exited. A controller is right to give up
// then. It is not right to exit because some other request failed.
func (r *replica) faultBehindExit(i *incarnation) string {
	inForce := map[int]string{}
	var lingering string
	leads := false
	for _, entry := range r.options.History.Entries() {
		switch fault, request := entry.Fault, entry.Request; {
		case fault != nil && fault.Phase == history.Began && r.isCutOffBy(fault):
			inForce[fault.ID] = fault.Summary
		case fault != nil && fault.Phase == history.Ended && inForce[fault.ID] != "":
			if entry.Seq >= i.began.Seq {
				lingering = inForce[fault.ID]
			}
			delete(inForce, fault.ID)
		case request == nil || request.Party != r.party || entry.Seq < i.began.Seq:
		case isLease(request) && request.Fault != "":
			lingering = request.Fault + " on its lease"
		case request.Released:
			// A leader gives its lease up on its way out, even one that it has lost already.
		case renews(request):
			leads, lingering = true, ""
		case !leads && request.Accepted():
			// A leader may go on working for a while before it finds that its lease is gone.
			lingering = ""
		}
	}
	for _, summary := range inForce {
		return summary
	}
	return lingering
}

func (r *replica) isCutOffBy(fault *history.Fault) bool {
	ends := slices.Concat(fault.Parties, fault.From)
	mine, servers := slices.Contains(ends, r.party), slices.Contains(ends, history.APIServer)
	switch traits := scenario.TraitsOf(fault.Kind); {
	case fault.Kind == scenario.FaultOutage:
		return mine
	case traits.Keeps == scenario.KeptImpaired:
		return mine && servers || len(fault.From) == 0 && (mine || servers)
	case traits.Keeps == scenario.KeptFrozen:
		return mine || servers
	case traits.Keeps == scenario.KeptDown || traits.Kills:
		return servers
	}
	return false
}

func describeExit(code int) string {
	const signalled, lastSignal = 128, 31
	if code > signalled && code <= signalled+lastSignal {
		return fmt.Sprintf("exited with status %d (%s)", code, syscall.Signal(code-signalled))
	}
	return fmt.Sprintf("exited with status %d", code)
}

// explainExit blames the controller, unless the cause lies outside it.
func (r *replica) explainExit(i *incarnation, code int) error {
	lines := logbook.Texts(r.options.Logs.Since(r.party.String(), i.began.At))
	message := fmt.Sprintf("%s %s", r.party, describeExit(code))
	details := logEnd(lines)
	last := strings.Join(lines[max(0, len(lines)-searchedLines):], "\n")
	if found := addressInUse.FindStringSubmatch(last); found != nil {
		return r.inconclusive(message+": "+portAdvice(found[1]), details...)
	}
	if hit := r.lastHit(i); hit != nil {
		return r.failure(fmt.Sprintf("%s after %s on %s", message, hit.Fault, apiproxy.Describe(hit)),
			append(details, "if it is meant to exit when a request fails, set `mayExit: true`")...)
	}
	advice := "if it is meant to exit, set `mayExit: true`"
	for _, known := range knownExits {
		if known.sign.MatchString(last) {
			advice = known.advice
			break
		}
	}
	return r.failure(message+", and no fault caused that", append(details, advice)...)
}

// lastHit returns an incarnation's last request, leases and events aside, if an API fault hit it.
func (r *replica) lastHit(i *incarnation) *history.Request {
	for _, entry := range slices.Backward(r.options.History.Entries()[i.began.Seq:]) {
		if request := entry.Request; request != nil && request.Party == r.party && !apiproxy.IsChatter(request.Group, request.Resource) {
			if request.Fault == "" {
				break
			}
			return request
		}
	}
	return nil
}

const (
	searchedLines = 100
	shownLines    = 12
	shownWidth    = 400
)

var (
	addressInUse = regexp.MustCompile(`(?i)(?:(?::|, )(\d{2,5})\)?: (?:bind: )?)?address already in use`)
	crashBegins  = regexp.MustCompile(`^(panic: |fatal error: )`)
)

// knownExits are what controllers say when they miss something that a pod would have.
var knownExits = []struct {
	sign   *regexp.Regexp
	advice string
}{
	{
		regexp.MustCompile(`Neither --kubeconfig nor --master|no configuration has been provided`),
		"it takes no notice of KUBECONFIG: pass it `--kubeconfig=" + kubeconfigWord + "`, or set `inCluster: true`",
	},
	{
		regexp.MustCompile(`/var/run/secrets/kubernetes\.io|not running in-cluster|KUBERNETES_SERVICE_HOST|Service host/port is not set`),
		"it expects to run in a pod: set `inCluster: true`",
	},
	{
		regexp.MustCompile(`\.(crt|key|pem): no such file`),
		"its certificate is in ${{ certDir }}: pass that as an argument, or set `inCluster` and `webhook` to have it in /tmp/k8s-webhook-server/serving-certs too; `webhook` has certName and keyName",
	},
	{
		regexp.MustCompile(`no matches for kind|if kind is a CRD`),
		"it uses a kind that is not installed: add its definition to `crds`",
	},
	{
		regexp.MustCompile(`controller with name \S+ already exists`),
		"a func is called once for each replica and restart: set Controller.SkipNameValidation in the manager's options",
	},
	{
		regexp.MustCompile(`flag provided but not defined|unknown flag|unrecognized arguments`),
		"check its `args`",
	},
	{
		regexp.MustCompile(`(?i)namespace.*(must be set|not set|is required|is empty)|(unable to find|missing|failed to get).*namespace`),
		"the run's namespace is ${{ ns }}: pass it in `env` or `args`, or name its manifest in `deployment`",
	},
}

// logEnd gives the last lines of a log or, if it ends in a Go stack trace, the first of that.
func logEnd(lines []string) []string {
	if len(lines) == 0 {
		return []string{"it wrote nothing"}
	}
	heading, from := "its log ends:", max(0, len(lines)-shownLines)
	for at := len(lines) - 1; at >= 0; at-- {
		if crashBegins.MatchString(lines[at]) {
			if at < from {
				heading, from = "it crashed:", at
			}
			break
		}
	}
	shown := []string{heading}
	for _, line := range lines[from:min(from+shownLines, len(lines))] {
		if len(line) > shownWidth {
			line = strings.ToValidUTF8(line[:shownWidth], "") + "..."
		}
		shown = append(shown, "  "+line)
	}
	return shown
}

// logSoFar is logEnd for the current incarnation.
func (r *replica) logSoFar() []string {
	var since time.Time
	if i := r.current.Load(); i != nil {
		since = i.began.At
	}
	return logEnd(logbook.Texts(r.options.Logs.Since(r.party.String(), since)))
}
