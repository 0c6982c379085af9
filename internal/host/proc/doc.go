// Package proc gives the harness child processes, scratch directories and ports
// that cannot outlive it.
//
// Each child leads a session of its own and carries a mark that is inherited, so
// that its descendants can be found even when they leave its session, drop their
// environment and lose their parent. Nothing about this process itself is changed,
// so the other children of a program that uses the harness are never taken for ours.
//
// One small watchdog holds a pipe from the harness. When the pipe closes, however
// the harness ended, the watchdog kills what is left and removes the scratch
// directories.
package proc
