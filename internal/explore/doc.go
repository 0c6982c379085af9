// Package explore finds the faults that break a passing scenario, and the fewest
// that a failing one needs.
//
// An exploration goes through these stages:
//
//	stage     cuts the scenario where it has waited for the controller: its checkpoints
//	baseline  runs it clean, and learns the norm at each checkpoint (package outcome)
//	plan      derives faults from the baselines' histories; no I/O
//	trial     runs it with one plan's fault, and waits at each checkpoint for the norm
//	inquiry   writes a trial's symptom as a scenario, which must fail with the fault and pass without
//
// A trial is judged by whether it comes to the norm and not by when, so neither a
// back-off nor a busy machine makes a finding.
package explore
