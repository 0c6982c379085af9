// Package sandbox shows a program files at paths where the host has none, or
// others, without privileges. It is a disguise and not a confinement: the rest of
// the host's file system stays as it is.
//
// Mounts must be made between fork and exec, where Go cannot run. So the child
// is first this very program, in new user and mount namespaces; the package's
// initialiser makes the mounts and then replaces the process. The package imports
// little, which puts that initialiser ahead of most others.
package sandbox

// Box is what a program is to see.
type Box struct {
	// Stage is an empty directory, on which the new root is put together.
	Stage    string
	Hostname string
	Mounts   []Mount
}

// Mount puts the host's file or directory Source at Target, which need not exist.
type Mount struct{ Source, Target string }
