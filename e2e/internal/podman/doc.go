// Package podman gives a test a real container engine of its own: podman's
// Docker-compatible service, with an image that stands in for mysql:8.4.
//
// The test runs again in new network, mount, process and cgroup namespaces. It has
// loopback and no route, sees no other engine's socket, and keeps the engine's
// files in memory. The kernel takes all of it away when the test ends.
package podman
