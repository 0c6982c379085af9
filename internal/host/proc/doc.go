// Package proc gives the harness child processes, scratch directories and ports
// that cannot outlive it.
//
// Each child leads a session of its own and carries a mark in its environment,
// so that its descendants can be found even when they leave its process group.
// One small watchdog holds a pipe from the harness. When the pipe closes, however
// the harness ended, the watchdog kills what is left and removes the scratch
// directories.
package proc
