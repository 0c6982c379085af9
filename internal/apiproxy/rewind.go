package apiproxy

import (
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// rewinding returns the rewind, if any, under which a call is a streamed list
// or a list of any version. No other read may be stale.
func (f *Faults) rewinding(c *call) *Armed {
	anyVersion := c.Verb == "list" && c.query.Get("resourceVersion") == "0" && c.query.Get("continue") == ""
	if !anyVersion && !c.streamedList {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, armed := range f.armed {
		if armed.fault.Fault == Rewind && armed.covers(c) {
			return armed
		}
	}
	return nil
}

// rewrite asks the API server for the list as it was. A streamed list must be
// current, so it is refused as by a server without them, and the client falls back.
func (a *Armed) rewrite(c *call) *apierrors.StatusError {
	c.Fault = Rewind
	if c.streamedList {
		return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "ListOptions"}, "", field.ErrorList{
			field.Forbidden(field.NewPath("sendInitialEvents"), "sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled"),
		})
	}
	c.setQuery("resourceVersion", strconv.FormatInt(a.fault.Revision, 10))
	c.setQuery("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
	return nil
}

func (a *Armed) servedStale(c *call) {
	a.faults.mu.Lock()
	defer a.faults.mu.Unlock()
	a.fire(c.Party, fmt.Sprintf("%s as of revision %d", Describe(&c.Request), a.fault.Revision))
}

// continuesStale reports whether a watch goes on from a list that this rewind served.
func (a *Armed) continuesStale(c *call) bool {
	return c.query.Get("resourceVersion") == strconv.FormatInt(a.fault.Revision, 10)
}
