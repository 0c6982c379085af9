// Package backup is what the Jobs run that back up a cluster and restore one. Each has a
// server of its own beside it, so that MySQL alone reads and writes MySQL's files.
//
// A backup is a snapshot, cloned from a replica, and a log: every transaction that the
// previous snapshot may lack, up to the backup's time. That time is read from the primary
// once the snapshot is done. So a snapshot holds nothing that is later than its backup,
// and any point between two backups is the first one's snapshot and part of the second one's log.
package backup
