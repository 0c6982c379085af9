// Package rebind lets many copies of a program with fixed ports run on one host.
//
// A seccomp filter, which needs no privileges, stops each bind(2) of a child and
// of its descendants. The harness then changes the address in the child's memory,
// and lets the call go on. It moves a port that is taken, and keeps a server that
// asks for every address to loopback. This is a convenience, not a confinement.
package rebind
