package database

import (
	"slices"
	"strings"
)

// Marks are what a database is known by.
type Marks struct {
	// Names are in lower case. Each is also what its port and its stock image may be called.
	Names []string
	// Port is the one on which the server usually listens.
	Port uint16
}

// IsPort reports whether a port of a Service or a container is the database's, by name or by number.
func (m Marks) IsPort(name string, number int32) bool {
	return m.Port != 0 && number == int32(m.Port) || slices.Contains(m.Names, strings.TrimPrefix(strings.ToLower(name), "tcp-"))
}
