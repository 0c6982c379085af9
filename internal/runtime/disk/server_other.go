//go:build !linux

package disk

import "errors"

func serve([]string) error { return Available() }

// Available says why this host cannot have disks.
func Available() error { return errors.New("it needs Linux") }
