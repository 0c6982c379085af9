package image

import "time"

// SetEngineLimit says how long the engine may be silent.
func (s *Store) SetEngineLimit(limit time.Duration) { s.limits.engine = limit }

// SetRegistryLimit says how long a registry may be silent.
func (s *Store) SetRegistryLimit(limit time.Duration) { s.limits.registry = limit }

// SetCredentialsLimit says how long a credential helper may be silent.
func (s *Store) SetCredentialsLimit(limit time.Duration) { s.limits.credentials = limit }

// Waiting counts the calls of Get that are under way.
func (s *Store) Waiting() (callers int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.attempts {
		callers += a.waiting
	}
	return callers
}
