// Package explore finds the faults that break a passing scenario, and the fewest
// that a failing one needs.
//
// An exploration goes through these files in turn:
//
//	stage      cuts the scenario where it has waited for the controller: its checkpoints
//	baseline   runs it without a fault, and learns the oracle (package outcome)
//	planner    derives plans from the baselines' traces; one planner_ file for each way
//	queue      chooses the plan that promises most
//	script     lays a plan's fault into the scenario's steps
//	trial      runs those, and waits at each checkpoint for the expected state
//	course     lets the next plan go on with a run that has come to that state
//	reproduce  writes a trial's symptom as a scenario, which must fail with the fault and pass without
//
// A trial is judged by whether it comes to the expected state and not by when, so
// neither a back-off nor a busy machine makes a finding.
package explore
