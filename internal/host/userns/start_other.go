//go:build !linux

package userns

import (
	"errors"
	"os/exec"
)

func start(*exec.Cmd, uintptr) error { return errors.New("that needs Linux") }

func awaitMapping() error { return nil }
