package launcher

import "time"

// SetGrace shortens the time that replicas have to end after SIGTERM.
func SetGrace(l *Launcher, grace time.Duration) {
	for _, r := range l.replicas() {
		r.grace = grace
	}
}
