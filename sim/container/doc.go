// Package container runs MySQL pods in Docker containers, through
// testcontainers-go, from the image that each pod names. It is apart from package
// sim so that a test which does not ask for it compiles no Docker client.
//
//	sim.Options{Container: container.MySQL()}
//
// The containers share the host's network and run as the user who runs the test,
// which is what lets every fault reach them. That takes an engine on the same
// Linux machine, running as root. Where there is none, the mode "auto" falls back
// to a local mysqld, and the mode "container" says what is wrong.
package container
