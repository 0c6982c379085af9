package image_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
)

func TestWithoutACacheThereIsNothingToListOrPrune(t *testing.T) {
	g := isolate(t)
	g.Expect(image.List()).To(BeEmpty())
	g.Expect(image.Prune(0)).To(BeZero())
	g.Expect(cacheDir()).NotTo(BeADirectory())
}

func TestPruneGoesByTheLastUse(t *testing.T) {
	g := isolate(t)
	from := image.Source{Layout: imagetest.Layout(t, saying("registry.invalid/old", "old"), saying("registry.invalid/used", "used"))}
	old, used := must(get(t, "registry.invalid/old", from)), must(get(t, "registry.invalid/used", from))
	then := time.Unix(1e9, 0)
	for _, got := range []image.Image{old, used} {
		must(0, os.Chtimes(filepath.Join(got.Root, "..", "image.json"), then, then))
	}
	must(get(t, "alias", image.Source{Archive: imagetest.Archive(t, saying("", "used"))}))
	g.Expect(image.Prune(time.Hour)).To(Equal(image.Pruned{
		Removed: []image.Cached{{Names: []string{"registry.invalid/old"}, Digest: old.Digest, Size: 3, LastUse: then}},
	}))
	g.Expect(image.List()).To(ConsistOf(HaveField("Names", []string{"alias", "registry.invalid/used"})))
}

func TestPruneSparesAnImageUntilItsStoreIsClosed(t *testing.T) {
	g := isolate(t)
	store := newStore(t, nil)
	got := must(store.Get(t.Context(), "db", image.Source{Archive: imagetest.Archive(t, saying("", "hello"))}))
	g.Expect(must(image.Prune(0)).InUse).To(HaveLen(1))
	g.Expect(said(got, nil)).To(Equal("hello"))
	store.Close()
	g.Expect(must(image.Prune(0)).Removed).To(HaveLen(1))
	g.Expect(inCache()).To(BeEmpty())
}

func TestPruneSparesAnImageWhileAnotherProcessLives(t *testing.T) {
	g := isolate(t)
	other := startHolder(t, newRegistry(t).push("db", saying("", "hello").Build(t)))
	g.Eventually(other.output.String).Should(ContainSubstring("holding"))
	g.Expect(must(image.Prune(0)).InUse).To(HaveLen(1))
	other.kill()
	g.Expect(must(image.Prune(0)).Removed).To(HaveLen(1))
}

func TestAnImageIsWholeHoweverOftenOthersPrune(t *testing.T) {
	g := isolate(t)
	from := image.Source{Archive: imagetest.Archive(t, saying("", "hello"))}
	var getters sync.WaitGroup
	for range 3 {
		getters.Go(func() {
			for range 10 {
				store := newStore(t, nil)
				got, err := store.Get(t.Context(), "db", from)
				g.Expect(image.Prune(0)).Error().To(Succeed())
				g.Expect(said(got, err)).To(Equal("hello"))
				store.Close()
				g.Expect(image.Prune(0)).Error().To(Succeed())
			}
		})
	}
	getters.Wait()
}
