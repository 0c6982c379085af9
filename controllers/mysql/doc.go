// Package mysql builds MySQL clusters and keeps them available.
//
// A reconciler makes the objects that a MySQLCluster owns. Beside it, one loop
// for each cluster configures replication, fails over, switches over and clones,
// without losing a write that a client was told had succeeded.
package mysql
