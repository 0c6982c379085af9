// Package mysqld holds all that the operator says to a MySQL server: the
// options and accounts it starts with, how it reads a server's state, and the statements that
// change it. It decides nothing.
package mysqld
