package apiproxy

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/seatrial/seatrial/internal/scenario"
)

// Skip holds back watch events as Lag does, and expires the watch when it is healed.
const Skip = scenario.FaultSkip

// expireWatch ends the watch as the API server does when it no longer has the events that are due.
func expireWatch(r *relay) ([]byte, error) {
	r.ended = true
	status, err := r.stream.status(apierrors.NewResourceExpired("too old resource version"))
	if err != nil {
		return nil, err
	}
	return r.stream.frame(watch.Error, status)
}
