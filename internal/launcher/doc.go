// Package launcher starts, kills and restarts the controllers under test.
//
// A controller is a program or a function, and each of its replicas is a party
// ("controller/operator/0") with an API proxy of its own. The launcher gives a
// replica what a cluster would: an identity with the controller's roles, serving
// certificates, a route for webhook calls, ports that nobody else holds and, if
// asked, a Pod and a pod's view of the file system.
//
// It learns what a replica does only from outside: from its requests in the run's
// history, from its exit status and from its log.
package launcher
