// Package disk puts a file system of ours between a pod and its volumes, so that
// they have a size, can fail, and lose what was not synced when the power is cut.
//
// A run has one server, a second copy of the program in the user namespace of the
// real network. It mounts a FUSE file system over a volume's directory, in a mount
// namespace that the run's programs then inherit. So a volume keeps its path in every
// runtime, while the harness and the server see the directory beneath, where what they
// write counts as synced.
//
// The server is a process of its own because one that serves a mount must never wait
// on it. When it ends, however that happens, the kernel fails every request.
package disk
