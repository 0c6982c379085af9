// Package supervisor runs the controllers of an operator and keeps them running.
//
// A controller is a function that works until its context ends. One that fails
// or panics is restarted alone, with back-off. A [Singleton] runs only while
// this replica leads; losing the lead cancels it, and the process lives on to
// stand again. Two runs of one controller never overlap.
//
// Leadership comes from a Kubernetes Lease ([Supervisor.RunElected]) or from the
// caller ([Supervisor.SetLeader] and [Supervisor.Run]).
package supervisor
