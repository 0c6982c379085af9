// Package simtest adapts Seatrial to testing.T, Ginkgo and Gomega.
//
// [Run] makes a subtest of each scenario in a directory, and [Describe] a Ginkgo
// spec. [New] gives a test that is written in Go a namespace of its own, in which
// it applies objects, injects faults and asserts. All clean up by themselves.
package simtest
