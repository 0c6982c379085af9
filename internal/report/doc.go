// Package report presents verdicts: on a terminal, to GitHub Actions, and in an
// output directory that holds
//
//	report.json, junit.xml, index.html
//	runs/NAME/history.jsonl, runs/NAME/logs/
//	findings/NAME.yaml
//
// A command opens a [Directory] before it starts anything, saves each run as it
// ends, and writes the [Report] last, also when it is interrupted.
package report
