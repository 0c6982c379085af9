// Package traffic runs database clients that follow a Service, and records in the
// history what they were told and what the servers hold in the end. Package
// safety judges that record.
//
// The clients behave like an application's connection pool. They log in as a
// user whom a read-only server refuses. When the Service moves, they
// connect to the new server and go on using the old connections until those
// break, so a deposed primary that still takes writes is found out. They never
// give up on a statement, so an acknowledgement is heard however late it comes.
// Behind a proxy it is the same, but that new connections, and not the Service's
// Endpoints, show where it leads.
package traffic
