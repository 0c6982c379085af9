// Package safety judges what database clients were told against what the servers
// hold in the end. There is one function for each guarantee, and each is a pure
// function of the history. None knows how the servers are managed.
package safety
