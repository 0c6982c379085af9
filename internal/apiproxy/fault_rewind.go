package apiproxy

import (
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/seatrial/seatrial/internal/scenario"
)

// Rewind serves lists as of an earlier revision, and stalls the watches that follow them.
const Rewind = scenario.FaultRewind

// askForStaleList asks the API server for the list as it was. A streamed list must be
// current, so it is refused as by a server without them, and the client falls back.
func askForStaleList(a *Armed, c *call) *http.Response {
	c.Fault = Rewind
	if c.streamedList {
		return refusal(apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "ListOptions"}, "", field.ErrorList{
			field.Forbidden(field.NewPath("sendInitialEvents"), "sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled"),
		}))
	}
	c.setQuery("resourceVersion", strconv.FormatInt(a.fault.Revision, 10))
	c.setQuery("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
	return nil
}

func noteStaleList(a *Armed, c *call) {
	a.faults.mu.Lock()
	defer a.faults.mu.Unlock()
	a.fire(c.Party, fmt.Sprintf("%s as of revision %d", Describe(&c.Request), a.fault.Revision))
}

// continuesStaleList reports whether a watch goes on from a list that this rewind served.
// All its events are held: a bookmark or an expiry would end the stale view as surely as a change.
func continuesStaleList(a *Armed, c *call, _ *event) bool {
	return c.query.Get("resourceVersion") == strconv.FormatInt(a.fault.Revision, 10)
}
