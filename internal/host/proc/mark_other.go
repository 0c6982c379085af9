//go:build !linux

package proc

import "os/exec"

// start starts a command, which has the mark in its environment alone.
func (mark) start(cmd *exec.Cmd) (*exec.Cmd, error) { return cmd, cmd.Start() }
