// Package compatibility tests that what worked with the release still does.
//
// e2e/testdata/release holds the evidence, which only a new release adds to. A
// test that fails here calls for a change in the code, not in those files:
//
//	scenarios/     some of the release's own, with their paths to the operators adjusted
//	out/           what it wrote when it explored lifecycle.yaml, less the logs, the page and the baselines
//	traffic.jsonl  one entry of each shape from its history of a MySQL failover, but for changes
//	interface.txt  its commands, flags, scenario keys and their fixed values
//	api.txtar      its Go API, for e2e/apicheck
package compatibility
