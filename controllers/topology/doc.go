// Package topology publishes what each member of a MySQLCluster says of itself,
// names the trouble that its primary is in, and keeps the books on recoveries.
//
// It reads servers through an account that can change nothing. Of a cluster's
// status it writes members, analysis, the acknowledgement of recoveries and the
// condition PendingFailoverAck; of a pod, the label that keeps a lagging replica
// out of the replicas' Service.
package topology
