package node

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
)

// runScope is what all the parts of a tenant know of their run. It is safe for concurrent use.
type runScope struct {
	tenancy Tenancy
	node    *Node
	client  kubernetes.Interface
	rules   podrule.Set
	dir     string
	notes   io.Writer

	// ctx ends when the tenant begins to close, and writing a little later.
	ctx, writing   context.Context
	goroutines     goroutines
	warnings       *queue[warning]
	unanswered     unanswered
	podDirectories atomic.Int64
}

func (s *runScope) owns(namespace string) bool {
	return s.tenancy.AllNamespaces || namespace == s.tenancy.Namespace
}

// podName parses a pod's name as the tenant's methods take it.
func (s *runScope) podName(written string) objectName {
	if namespace, name, ok := strings.Cut(written, "/"); ok {
		return objectName{Namespace: namespace, Name: name}
	}
	return objectName{Namespace: s.tenancy.Namespace, Name: written}
}

func (s *runScope) party(pod objectName) history.Party { return history.PodParty(s.localName(pod)) }

// localName leaves out the run's own namespace.
func (s *runScope) localName(key objectName) string {
	if key.Namespace == s.tenancy.Namespace {
		return key.Name
	}
	return key.String()
}

func (s *runScope) note(format string, args ...any) {
	fmt.Fprintf(s.notes, format+"\n", args...)
}

// after calls f once a time has passed, unless the tenant closes first.
func (s *runScope) after(wait time.Duration, f func()) {
	s.goroutines.start(func() {
		select {
		case <-time.After(wait):
			f()
		case <-s.ctx.Done():
		}
	})
}

// fail ignores what goes wrong because the run is ending.
func (s *runScope) fail(err error) {
	if s.ctx.Err() == nil {
		s.tenancy.Fail(proc.ExplainFull(err))
	}
}

func (s *runScope) failOn(err error) {
	if err != nil {
		s.fail(err)
	}
}

// volumeDir holds a PersistentVolume's data, whatever the volume says its source is.
func (s *runScope) volumeDir(volume *corev1.PersistentVolume) string {
	return filepath.Join(s.dir, "volumes", string(volume.UID))
}

// newPodDir names a directory that no other pod has had.
func (s *runScope) newPodDir() string {
	return filepath.Join(s.dir, "p"+strconv.FormatInt(s.podDirectories.Add(1), 10))
}
