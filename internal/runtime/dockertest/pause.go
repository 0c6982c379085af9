package dockertest

import "net/http"

// pause and unpause are the engine's own way to freeze a container. Unlike SIGSTOP, it does not outlast a signal: see kill.
func (e *Engine) pause(w http.ResponseWriter, _ *http.Request, c *container) {
	c.whileRunning(w, func() error {
		c.paused = true
		return c.process.Freeze()
	})
}

func (e *Engine) unpause(w http.ResponseWriter, _ *http.Request, c *container) {
	c.whileRunning(w, c.thaw)
}

// thaw undoes a pause, and leaves alone a process that someone else has stopped. It needs c.mu.
func (c *container) thaw() error {
	if !c.paused {
		return nil
	}
	c.paused = false
	return c.process.Resume()
}
