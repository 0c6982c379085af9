// Package bench measures Seatrial beside the alternatives, in one run. Each
// benchmark repeats its work itself and reports ratios, so one iteration is enough.
package bench
