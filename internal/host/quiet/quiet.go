// Package quiet silences the process-wide loggers of the Kubernetes libraries.
package quiet

import (
	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Libraries is for a program that owns its process. What they would print, such
// as a watch that broke, is what faults are meant to bring about.
func Libraries() {
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())
}
