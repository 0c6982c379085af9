// Package sim runs Seatrial from Go.
//
// [Start] gives a cluster, as envtest does, but one that has pods, garbage
// collection and faults. [Run] runs scenario files. Package simtest adapts both
// to testing.T, Ginkgo and Gomega.
//
// Runs whose CRDs are identical share a control plane, which stops half a minute
// after the last of them, or with the process. Nothing needs a TestMain.
package sim
