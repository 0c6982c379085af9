package image_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
)

// getLater yields what the image says, or the error.
func getLater(ctx context.Context, store *image.Store, name string) <-chan string {
	outcome := make(chan string, 1)
	go func() { outcome <- said(store.Get(ctx, name, image.Source{})) }()
	return outcome
}

func TestAHundredCallersCostOneAttemptWhateverItsOutcome(t *testing.T) {
	g := isolate(t)
	r := newRegistry(t)
	name := r.push("db", saying("", "hello").Build(t))
	store := newStore(t, nil)
	for range 2 {
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() {
				g.Expect(said(store.Get(t.Context(), name, image.Source{}))).To(Equal("hello"))
				g.Expect(store.Get(t.Context(), r.host+"/absent", image.Source{})).Error().To(MatchError(image.ErrMissing))
			})
		}
		callers.Wait()
	}
	g.Expect(r.count("GET /v2/db/manifests")).To(Equal(1))
	g.Expect(r.count("GET /v2/absent/manifests")).To(Equal(1))
}

// heldBack is a pull that stops halfway.
type heldBack struct {
	*mockRegistry
	name, layerRequest string
	reached            <-chan struct{}
	resume             func()
}

func holdBack(t *testing.T) heldBack {
	built := imagetest.Image{Layers: []layer{{{Name: "first", UID: 7}}, {{Name: "says", Body: "hello"}}}}.Build(t)
	h := heldBack{mockRegistry: newRegistry(t)}
	digest, _ := topLayer(built)
	h.name, h.layerRequest = h.push("db", built), "GET /v2/db/blobs/"+digest
	h.reached, h.resume = h.holdBack(built)
	return h
}

func TestTheFirstCallersLeavingDoesNotDisturbTheSecond(t *testing.T) {
	g := isolate(t)
	pull, store := holdBack(t), newStore(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	first := getLater(ctx, store, pull.name)
	g.Eventually(pull.reached).Should(BeClosed())
	second := getLater(t.Context(), store, pull.name)
	g.Eventually(store.Waiting).Should(Equal(2))
	cancel()
	g.Expect(<-first).To(HaveSuffix("context canceled"))
	pull.resume()
	g.Expect(<-second).To(Equal("hello"))
	g.Expect(pull.count(pull.layerRequest)).To(Equal(1))
}

func TestWorkThatAllHaveLeftIsGivenUpAndNotRemembered(t *testing.T) {
	g := isolate(t)
	pull, store := holdBack(t), newStore(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	first := getLater(ctx, store, pull.name)
	g.Eventually(pull.reached).Should(BeClosed())
	cancel()
	<-first
	g.Eventually(inCache).Should(BeEmpty())
	pull.resume()
	g.Expect(said(store.Get(t.Context(), pull.name, image.Source{}))).To(Equal("hello"))
}

func TestCloseEndsTheWorkInHand(t *testing.T) {
	g := isolate(t)
	pull, store := holdBack(t), newStore(t, nil)
	outcome := getLater(t.Context(), store, pull.name)
	g.Eventually(pull.reached).Should(BeClosed())
	store.Close()
	g.Expect(inCache()).To(BeEmpty())
	g.Expect(<-outcome).To(HaveSuffix("the image store is closed"))
	g.Expect(said(store.Get(t.Context(), pull.name, image.Source{}))).To(HaveSuffix("the image store is closed"))
}

func TestTwoProcessesUnpackAnImageOnce(t *testing.T) {
	g := isolate(t)
	pull, progress := holdBack(t), &syncBuffer{}
	other := startHolder(t, pull.name)
	g.Eventually(pull.reached).Should(BeClosed())
	outcome := getLater(t.Context(), newStore(t, progress), pull.name)
	g.Eventually(progress.String).Should(HavePrefix("waiting for another"))
	g.Expect(image.Prune(0)).To(BeZero())
	pull.resume()
	g.Expect(<-outcome).To(Equal("hello"))
	g.Eventually(other.output.String).Should(ContainSubstring("holding"))
	g.Expect(pull.count(pull.layerRequest)).To(Equal(1))
}

func TestAKilledUnpackLeavesNoImage(t *testing.T) {
	for what, next := range map[string]func(*testing.T, *WithT, heldBack){
		"the next unpack clears up": func(t *testing.T, g *WithT, pull heldBack) {
			pull.resume()
			g.Expect(said(get(t, pull.name, image.Source{}))).To(Equal("hello"))
			g.Expect(inCache()).To(HaveLen(1))
		},
		"prune clears up": func(_ *testing.T, g *WithT, _ heldBack) {
			g.Expect(image.Prune(time.Hour)).To(Equal(image.Pruned{Leftovers: 1}))
			g.Expect(inCache()).To(BeEmpty())
		},
	} {
		t.Run(what, func(t *testing.T) {
			g := isolate(t)
			pull := holdBack(t)
			other := startHolder(t, pull.name)
			g.Eventually(pull.reached).Should(BeClosed())
			other.kill()
			g.Expect(inCache()).To(HaveLen(1))
			g.Expect(image.List()).To(BeEmpty())
			// A child that was being started holds its parent's locks until it has run its program.
			g.Eventually(func() error { return tryLock(inCache()[0]) }).Should(Succeed())
			next(t, g, pull)
		})
	}
}

func tryLock(dir string) error {
	file := must(os.Open(dir))
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func TestADamagedEntryIsUnpackedAgain(t *testing.T) {
	g := isolate(t)
	from := image.Source{Archive: imagetest.Archive(t, saying("", "hello"))}
	root := must(get(t, "db", from)).Root
	for _, lost := range []string{root, filepath.Join(root, "..", "image.json")} {
		must(0, os.RemoveAll(lost))
		g.Expect(said(get(t, "db", from))).To(Equal("hello"))
	}
}

func TestACacheThatOthersCanEnterIsMadePrivate(t *testing.T) {
	g := isolate(t)
	must(0, os.MkdirAll(cacheDir(), 0o755))
	must(unpack(t))
	g.Expect(must(os.Stat(cacheDir())).Mode().Perm()).To(BeEquivalentTo(0o700))
}

func BenchmarkGetAgain(b *testing.B) {
	imagetest.Isolate(b)
	store, from := newStore(b, nil), image.Source{Archive: imagetest.Archive(b, saying("", "hello"))}
	must(store.Get(b.Context(), "db", from))
	for b.Loop() {
		must(store.Get(b.Context(), "db", from))
	}
}
