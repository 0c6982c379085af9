package controlplane

import "github.com/seatrial/seatrial/internal/history"

// FollowProbe tells of each removal of the probe, which Follow hides.
func (p *Plane) FollowProbe(collected func()) (unfollow func()) {
	return p.feed.follow(&follower{
		wants: func(change *history.Change) bool { return isProbe(change) && change.Type == history.Deleted },
		put:   func(*history.Change) { collected() },
	})
}
