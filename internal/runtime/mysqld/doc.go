// Package mysqld runs a container of the stock mysql image as a local mysqld.
//
// It keeps the image's contract: the command line, the option files, the
// MYSQL_* variables, the data directory and /docker-entrypoint-initdb.d. Where
// the image's entrypoint would fail, the container exits with 1. What a local
// server cannot do, such as running a shell in the image, is an error from Start.
//
// The image initialises a data directory with three runs of mysqld. Where that
// makes no difference, this package copies a cached directory instead of the
// first and gives the statements of the second to the third as its init-file.
package mysqld
