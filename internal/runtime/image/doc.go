// Package image gets container images, and unpacks each once into a cache that
// all of the user's processes share.
//
// A registry, the local engine, an archive and a layout each yield a config and a
// list of layers. The layers are checked against their digests and applied to one
// flat root, in a user namespace so that files keep their owners.
//
// The cache has an entry for each image, named after the digest of its config:
//
//	KEY/root/       the files
//	KEY/image.json  the config and the size; its time is that of the last use
//	KEY/labels/     what the image has been asked for as
//	KEY.partial/    an entry that is being made or removed
//
// Whoever uses KEY holds a shared lock on it. Whoever makes or removes KEY holds
// an exclusive lock on KEY.partial, and does so by a rename. Locks end with their
// process, so a KEY.partial that is not locked is a leftover.
package image
