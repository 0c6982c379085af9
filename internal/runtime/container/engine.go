// Package container runs a pod's containers from their images, with crun, inside
// the namespaces of the run's network. It needs no daemon and no root.
//
// A container's root is an overlay on the unpacked image. That is mounted for crun
// alone, so it goes with the container's last process. No cgroup is used, as few
// hosts let a user have one: a container is frozen by SIGSTOP, and the kubelet watches its memory.
package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Engine is what the containers of many runs share. It is safe for concurrent use.
type Engine struct {
	tools  tools.Options
	images *image.Store

	mu   sync.Mutex
	crun string
}

// NewEngine looks for crun when the first container starts.
func NewEngine(programs tools.Options) *Engine {
	return &Engine{tools: programs, images: image.NewStore(programs.Progress)}
}

// Close lets the images that it has used be pruned.
func (e *Engine) Close() { e.images.Close() }

func (e *Engine) findCrun(ctx context.Context) (path string, err error) {
	e.mu.Lock()
	path = e.crun
	e.mu.Unlock()
	if path != "" {
		return path, nil
	}
	if path, err = tools.Find(ctx, tools.Crun, e.tools); err == nil {
		e.mu.Lock()
		e.crun = path
		e.mu.Unlock()
	}
	return path, err
}

// Runtime starts the containers of one run.
type Runtime struct {
	Engine *Engine
	// Images say where images come from. Of several that match a name, the last counts.
	Images []scenario.Image
	// Path is where programs of the machine's are looked for.
	Path string
}

// OfPrograms returns a runtime whose every image is the machine's own system, with the given programs.
func (e *Engine) OfPrograms(programs ...string) cri.Runtime {
	return Runtime{Engine: e, Images: []scenario.Image{{Name: "*", Host: programs}}}
}

func (r Runtime) mappingOf(name string) scenario.Image {
	for _, mapping := range slices.Backward(r.Images) {
		if podrule.MatchesImage(mapping.Name, name) {
			return mapping
		}
	}
	return scenario.Image{}
}

// Fetch gets an image ahead of the container that will need it, and which will report any failure.
func (r Runtime) Fetch(ctx context.Context, name string) { _, _ = r.rootOf(ctx, name) }

// rootOf finds what a container's file system is made of.
func (r Runtime) rootOf(ctx context.Context, name string) (root, error) {
	mapping := r.mappingOf(name)
	if len(mapping.Host) > 0 {
		return r.hostRoot(ctx, mapping)
	}
	found, err := r.Engine.images.Get(ctx, name, image.Source{Image: mapping.Image, Archive: mapping.Archive, Layout: mapping.Layout, Root: mapping.Root})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, &cri.Refusal{Reason: cri.ErrImagePull, Cause: err}
	}
	if len(mapping.Entrypoint) > 0 {
		found.Config.Entrypoint = mapping.Entrypoint
	}
	return imageRoot{found}, nil
}

// Check says why containers cannot run on a host, having tried one.
func (e *Engine) Check(ctx context.Context, host network.Host) (err error) {
	scratch, remove, err := proc.Scratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	var said strings.Builder
	started, err := e.OfPrograms("/bin/sh").Start(ctx, cri.Spec{
		Name: "check", Image: "check", Args: []string{"-c", ":"}, Host: host, Container: &corev1.Container{}, Scratch: scratch, Output: &said,
	})
	if err != nil {
		return err
	}
	if <-started.Done(); started.ExitCode() != 0 {
		return fmt.Errorf("a shell in a container exits with %d: %s", started.ExitCode(), strings.TrimSpace(said.String()))
	}
	return nil
}

// CheckOverlay says why images cannot be mounted on a host, having tried.
func CheckOverlay(host network.PrivateHost) (err error) {
	scratch, remove, err := proc.Scratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	lower := filepath.Join(scratch, "lower")
	if err := os.Mkdir(lower, 0o755); err != nil {
		return err
	}
	made, err := imageRoot{image.Image{Root: lower}}.assemble(scratch, nil)
	if err != nil {
		return err
	}
	process, err := host.StartAsRoot(proc.Spec{Path: "/bin/sh", Args: []string{"-c", ":"}, Stdout: io.Discard}, made.before...)
	if err != nil {
		return explainOverlay(err)
	}
	<-process.Done()
	return nil
}

func explainOverlay(err error) error {
	if !strings.Contains(err.Error(), "mount overlay") {
		return err
	}
	return fmt.Errorf("%w (images need Linux 5.11 with the module overlay, and a scratch directory that is not itself on an overlay; %s chooses another)", err, proc.ScratchVariable)
}
