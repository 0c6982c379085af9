package cause

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/step"
)

// recentLines is how much of the end of a log says what its program is still trying.
const recentLines = 200

// scene is a failure with what several finders need worked out.
type scene struct {
	Failure
	// objects holds the last change of each that exists, by kind and name.
	objects []history.Entry
	// pods leaves out those that are going or have finished.
	pods []*corev1.Pod
	// complaints are the errors that were logged or stored of late.
	complaints []complaint
}

// complaint is a text that tells of an error. A kernel refuses a connection, and a client
// finds a kind missing, without a word to the harness: it only has the program's own.
type complaint struct {
	// party is empty unless the text is from a log.
	party history.Party
	text  string
}

var tellsOfError = regexp.MustCompile(`(?i)refused|unreachable|no route to|connect to|no such host|resolve|not known|no matches for|failed calling webhook`)

func newScene(failure Failure) *scene {
	s := &scene{Failure: failure}
	latest := map[history.Key]history.Entry{}
	for _, entry := range s.Entries {
		switch change := entry.Change; {
		case change == nil || change.Type == history.Existing:
		case change.Type == history.Deleted:
			delete(latest, change.Key)
		default:
			latest[change.Key] = entry
		}
	}
	s.objects = slices.SortedFunc(maps.Values(latest), func(a, b history.Entry) int {
		return cmp.Or(strings.Compare(a.Change.String(), b.Change.String()), cmp.Compare(a.Seq, b.Seq))
	})

	for _, line := range s.Text {
		s.hear("", line)
	}
	for _, source := range s.Logs.Sources() {
		party := history.Party(source)
		if _, isPod := party.Pod(); isPod {
			party = party[:strings.LastIndexByte(source, '/')]
		} else if !party.IsController() {
			continue
		}
		for _, line := range slices.Backward(s.Logs.Tail(source, recentLines)) {
			s.hear(party, line.Text)
		}
	}
	for _, entry := range s.objects {
		change, pod := entry.Change, &corev1.Pod{}
		switch {
		case change.Group == "" && change.Kind == "Pod":
			if change.Decode(pod) == nil && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
				s.pods = append(s.pods, pod)
			}
		case change.Kind == "Event" || change.Namespace != "" && strings.Contains(change.Group, "."):
			// Many operators put their errors in an Event or a status, and not in their log.
			s.hear("", string(change.Object))
		}
	}
	return s
}

func (s *scene) hear(party history.Party, text string) {
	if tellsOfError.MatchString(text) {
		s.complaints = append(s.complaints, complaint{party, strings.ReplaceAll(text, `\"`, `"`)})
	}
}

func (s *scene) party(pod *corev1.Pod) history.Party {
	return history.PodParty(step.PodName(s.Namespace, history.Key{Namespace: pod.Namespace, Name: pod.Name}))
}

// has reports whether an object of that kind and name exists, in any namespace.
func (s *scene) has(kind, name string) bool {
	return slices.ContainsFunc(s.objects, func(e history.Entry) bool { return e.Change.Kind == kind && e.Change.Name == name })
}
