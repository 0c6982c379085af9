// Package userns runs parts of this program as the root of a user namespace,
// which takes no privilege on the host.
//
// A Go process has several threads, so it can neither join such a namespace nor
// move into a new one. A [Task] is therefore a function that runs in a second copy
// of the program, which a package's initialiser diverts before main or any test begins.
//
// The namespace's root is the present user. Its other users and groups are the
// account's subordinate ids, if it has any: see [Mapped].
package userns
