package image_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
)

type (
	file  = imagetest.File
	layer = imagetest.Layer
)

// holderVariable makes the test binary get the image that it names, and hold it until its input ends.
const holderVariable = "SEATRIAL_TEST_HOLD"

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) {
	if name := os.Getenv(holderVariable); name != "" {
		store := image.NewStore(os.Stdout)
		fmt.Println("holding", must(store.Get(context.Background(), name, image.Source{})).Root)
		must(io.ReadAll(os.Stdin))
		store.Close()
		return
	}
	SetDefaultEventuallyTimeout(time.Minute)
	goleak.VerifyTestMain(m)
}

// must takes the results of a call that a test cannot go on without.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func isolate(t *testing.T) *WithT {
	imagetest.Isolate(t)
	return NewWithT(t)
}

func newStore(t testing.TB, progress io.Writer) *image.Store {
	store := image.NewStore(progress)
	// No test but those of the limits depends on the machine's speed.
	store.SetEngineLimit(time.Minute)
	store.SetRegistryLimit(time.Minute)
	store.SetCredentialsLimit(time.Minute)
	t.Cleanup(store.Close)
	return store
}

// get uses a Store of its own, which remembers nothing and holds nothing afterwards.
func get(t *testing.T, name string, from image.Source) (image.Image, error) {
	store := newStore(t, nil)
	defer store.Close()
	return store.Get(t.Context(), name, from)
}

// saying is an image that is told from others by its one file.
func saying(name, text string) imagetest.Image {
	return imagetest.Image{Name: name, Layers: []layer{{{Name: "says", Body: text}}}}
}

func said(got image.Image, err error) string {
	if err != nil {
		return err.Error()
	}
	return string(must(os.ReadFile(filepath.Join(got.Root, "says"))))
}

func cacheDir() string { return filepath.Join(must(tools.CacheDir()), "images") }

func inCache() []string { return must(filepath.Glob(filepath.Join(cacheDir(), "*"))) }

// tree lists a root as "dir/", "file=body" and "link->target".
func tree(root string) (paths []string) {
	must(0, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, root+"/")
		switch {
		case err != nil || path == root:
		case entry.IsDir():
			paths = append(paths, name+"/")
		case entry.Type() == fs.ModeSymlink:
			paths = append(paths, name+"->"+must(os.Readlink(path)))
		case entry.Type().IsRegular():
			paths = append(paths, name+"="+string(must(os.ReadFile(path))))
		default:
			paths = append(paths, name)
		}
		return err
	}))
	return paths
}

// holder is another process that gets an image.
type holder struct {
	*exec.Cmd

	output *syncBuffer
}

func startHolder(t *testing.T, name string) holder {
	h := holder{Cmd: exec.Command(must(os.Executable())), output: &syncBuffer{}}
	h.Env, h.Stdout, h.Stderr = append(os.Environ(), holderVariable+"="+name), h.output, os.Stderr
	must(h.StdinPipe())
	must(0, h.Start())
	t.Cleanup(h.kill)
	return h
}

func (h holder) kill() {
	_ = h.Process.Kill()
	_ = h.Wait()
}

var varying = map[string]*regexp.Regexp{
	"HOST":       regexp.MustCompile(`127\.0\.0\.1:\d+`),
	"DIGEST":     regexp.MustCompile(`(sha256[:/])?[0-9a-f]{12,64}`),
	"linux/ARCH": regexp.MustCompile(`linux/` + runtime.GOARCH),
}

// golden compares an error with the file that is named after the test, and checks whether it is ErrMissing.
func golden(t *testing.T, err error, missing bool) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(err).To(HaveOccurred())
	if missing {
		g.Expect(err).To(MatchError(image.ErrMissing))
	} else {
		g.Expect(err).NotTo(MatchError(image.ErrMissing))
	}
	temporary := regexp.MustCompile(regexp.QuoteMeta(os.TempDir()) + `/[^/\s]+(/\d{3})?`)
	text := temporary.ReplaceAllString(err.Error(), "DIR") + "\n"
	for word, pattern := range varying {
		text = pattern.ReplaceAllString(text, word)
	}
	path := filepath.Join("testdata", strings.TrimPrefix(t.Name(), "Test")+".golden")
	if *update {
		g.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(path, []byte(text), 0o644)).To(Succeed())
	}
	g.Expect(text).To(Equal(string(must(os.ReadFile(path)))))
}
