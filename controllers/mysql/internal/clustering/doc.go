// Package clustering keeps MySQL clusters available without losing a write.
//
// A [Manager] runs one loop for each cluster. A pass of the loop gathers an
// observation, decides on a plan and acts on it. decide is pure, and plans only
// what is safe given the observation and the record in the cluster's status; so
// a failover takes several passes, and any operator can take over between any
// two statements.
//
// With N members and h = N/2, one invariant carries the guarantee: at most h
// sound members lack any acknowledged write. A commit keeps it by waiting for h
// replicas; a primary, by not serving until h replicas hold all that it has; an
// emptied member, by not being sound until it has caught up; growth, by raising
// the quorum before the newcomers count; shrinking, by moving every write to
// those who stay before it lowers the quorum. So any h+1 sound replicas that have
// stopped receiving hold every such write between them, and deny the old
// primary another.
package clustering
