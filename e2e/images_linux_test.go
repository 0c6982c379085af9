package e2e_test

import (
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
)

func TestImagesComeFromEverySourceAndArePruned(t *testing.T) {
	t.Parallel()
	g, host := NewWithT(t), newPodHost(t)
	saying := func(text string) imagetest.Image {
		return boxImage(t, "", image.Config{Cmd: []string{"/bin/box", "say", text}})
	}
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	address := server.Listener.Addr().String()
	pushed, err := name.ParseReference(address + "/pushed:1")
	succeed(t, err)
	succeed(t, remote.Write(pushed, saying("from a registry").Build(t)))
	host.add(t, "layout", imagetest.Layout(t, saying("from a layout")))
	host.add(t, "root", boxRoot(t, "box"))
	archive, err := os.ReadFile(imagetest.Archive(t, saying("damaged")))
	succeed(t, err)
	copy(archive[len(archive)/2:], bytes.Repeat([]byte("damage"), 10))
	succeed(t, os.WriteFile(filepath.Join(host.dir, "damaged.tar"), archive, 0o644))

	outcome := host.command(t, "run", "images", "--jobs", "4", "--set", "registry="+address).Finish(t).Want(t, 1, "2 passed", "1 failed")
	for _, run := range outcome.Report(t).Runs {
		g.Expect(run.Verdict == verdict.Pass).To(Equal(run.Name != "awaited"), outcome.Output)
	}
	outcome.Want(t, 1, "ErrImagePull", "image "+address+"/absent:1: not to be had")

	host.command(t, "tools").Finish(t).Want(t, 0, "crun", pushed.String(), "box.invalid/archive", "box.invalid/layout")
	host.command(t, "tools", "prune", "--unused-for", "1h").Finish(t).Want(t, 0, "removed nothing")
	host.command(t, "tools", "prune").Finish(t).Want(t, 0, "removed "+pushed.String(), "removed box.invalid/layout", "freed ")
	g.Expect(host.command(t, "tools").Finish(t).Want(t, 0).Output).NotTo(ContainSubstring("IMAGE"))
	g.Expect(os.ReadDir(filepath.Join(host.cache, "seatrial", "images"))).To(BeEmpty())
}

func TestAControllerRunsFromItsImage(t *testing.T) {
	t.Parallel()
	host := newPodHost(t)
	host.add(t, "operator.tar", imagetest.Archive(t, imagetest.Image{
		Config: image.Config{Entrypoint: []string{"/manager"}, User: "65532:65532"},
		Layers: []imagetest.Layer{{{Name: "manager", From: cli.WidgetOperator(t)}}},
	}))
	succeed(t, os.CopyFS(filepath.Join(host.dir, "config"), os.DirFS("../examples/widget-operator/config")))
	host.command(t, "run", "controllers", "--jobs", "2").Finish(t).Want(t, 0, "2 passed")
}

func TestTheDoctorFindsThatContainersRun(t *testing.T) {
	t.Parallel()
	newPodHost(t).command(t, "doctor").Finish(t).
		Want(t, 0, "yes  the real network", "yes  containers", "yes  images as their root", "no   MySQL on a Docker engine")
}

func TestContainersWithoutTheRealNetworkAreAnErrorWithARemedy(t *testing.T) {
	t.Parallel()
	host := newPodHost(t)
	host.command(t, "run", "starting.yaml", "--network", "loopback").Finish(t).Want(t, 3, "runtime: container", "--network")

	forbidden := func(args ...string) cli.Outcome {
		command := host.command(t, args...)
		// The limit is that of the new user namespace alone.
		command.Path, command.Args = "/bin/sh", append([]string{"sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`, "sh"}, command.Args...)
		command.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		return command.Finish(t)
	}
	forbidden("run", "starting.yaml").Want(t, 3, "runtime: container", "user namespaces, which this host forbids", "sysctl")
	forbidden("doctor").Want(t, 0, "no   the real network", "sysctl", "no   containers", "yes  the loopback network")
}
