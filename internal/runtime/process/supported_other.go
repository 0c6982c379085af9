//go:build !linux

package process

import "errors"

func supported() error {
	return errors.New("a pod whose runtime is `process` needs Linux, where every address of 127.0.0.0/8 can be bound")
}
