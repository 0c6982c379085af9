// Package apps starts, stops and changes applications in dependency order.
//
// An App says what to run, and an AppOperation does it, once. An operation is
// planned into waves and then walks through them, a step at a time. Its place
// is kept in its status and is stored before it is acted on, so any replica
// can take over at any point.
//
// The cache says when to look, and the API server says what to do: a stale
// cache can delay an operation, but nothing is changed on its word alone.
package apps
