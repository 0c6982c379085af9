package controller

import (
	"fmt"
	"slices"
)

// Bug is a mistake that the operator makes on request. All but HotLoop stay
// hidden until something goes wrong around the operator, or it is upgraded.
type Bug string

// The bugs. The empty Bug is none.
const (
	// OneCheck guards two creates with one check for existence.
	OneCheck Bug = "one-check"
	// BlindCreate creates under a generated name, and only then notes that it did.
	BlindCreate Bug = "blind-create"
	// NoRetry logs an error and forgets it.
	NoRetry Bug = "no-retry"
	// EarlyRelease removes the finalizer before cleaning up.
	EarlyRelease Bug = "early-release"
	// EdgeTriggered replaces a ConfigMap only if it sees the event of its deletion.
	EdgeTriggered Bug = "edge-triggered"
	// StaleDelete deletes by name, on the word of its cache.
	StaleDelete Bug = "stale-delete"
	// HotLoop writes the time into the status, which wakes it again.
	HotLoop Bug = "hot-loop"
	// NewOrder makes the data first, and takes the configuration as a sign of it. That holds for all that it
	// has made itself, and not for what an earlier release, which went the other way round, has left half done.
	NewOrder Bug = "new-order"
	// VersionStamp writes its own version into the pods' template, so that an upgrade restarts them.
	VersionStamp Bug = "version-stamp"
)

var bugs = []Bug{OneCheck, BlindCreate, NoRetry, EarlyRelease, EdgeTriggered, StaleDelete, HotLoop, NewOrder, VersionStamp}

// String and Set make a Bug a flag.
func (b *Bug) String() string { return string(*b) }

// Set accepts a bug's name, or "none".
func (b *Bug) Set(name string) error {
	switch {
	case name == "none":
		*b = ""
	case slices.Contains(bugs, Bug(name)):
		*b = Bug(name)
	default:
		return fmt.Errorf("want none or one of %v", bugs)
	}
	return nil
}
