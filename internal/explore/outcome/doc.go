// Package outcome tells whether a run with a fault came to the same state as
// runs without one. It does no I/O.
//
// A [Tracker] follows one history and takes a [Snapshot] at each checkpoint.
// [Learn] makes an [Oracle] of the snapshots of several clean runs: what they agree
// on, and what differs by chance. [Oracle.Compare] gives a run's differences from
// it, each with the steps of a scenario that would catch it again, and
// [Oracle.Excuses] those that it lets pass, each with its reason.
package outcome
