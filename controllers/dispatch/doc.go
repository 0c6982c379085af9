// Package dispatch carries changes from informers, through a work queue, to
// handlers.
//
// A change becomes an [Item], which goes to the first [Handler] that accepts
// it. One object is never handled by two workers at once. An error or a panic
// is retried with back-off. A deletion is delivered even when the informer
// learns of it only by listing again.
//
// Equal items coalesce while they wait, and a retry may come after a newer
// item. An item therefore says what to look at: a handler reads the object's
// present state from its cache.
//
// A [Dispatcher] runs once. Under a supervisor, build one, and its informers,
// for each run.
package dispatch
