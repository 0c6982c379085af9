package image_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
)

func TestTheEngineIsAskedBeforeTheRegistry(t *testing.T) {
	g := isolate(t)
	r := newRegistry(t)
	local, other := r.push("local", saying("", "pulled").Build(t)), r.push("other", saying("", "pulled").Build(t))
	serveEngine(t, engineWith(local, sending(imagetest.Archive(t, saying("", "exported")))))
	g.Expect(said(get(t, local, image.Source{}))).To(Equal("exported"))
	g.Expect(r.count("GET /v2/local")).To(BeZero())
	g.Expect(said(get(t, other, image.Source{}))).To(Equal("pulled"))
}

func TestATagThatWasRebuiltInTheEngineIsExportedAgain(t *testing.T) {
	g := isolate(t)
	name := newRegistry(t).push("operator:dev", saying("", "pulled").Build(t))
	g.Expect(said(get(t, name, image.Source{}))).To(Equal("pulled"))
	for _, build := range []string{"first", "second"} {
		serveEngine(t, engineWithID(name, build, sending(imagetest.Archive(t, saying("", build)))))
		g.Expect(said(get(t, name, image.Source{}))).To(Equal(build))
		serveEngine(t, engineWithID(name, build, func(http.ResponseWriter, *http.Request) { t.Error("a cached image was exported") }))
		g.Expect(said(get(t, name, image.Source{}))).To(Equal(build))
	}
	serveEngine(t, engineWith("", nil))
	g.Expect(said(get(t, name, image.Source{}))).To(Equal("second"))
}

func TestAnImageThatIsNowhereNamesEachPlace(t *testing.T) {
	isolate(t)
	serveEngine(t, engineWith("", nil))
	_, err := get(t, "db", image.Source{Image: newRegistry(t).host + "/db:1"})
	golden(t, err, true)
}

func TestAnEngineThatFailsIsPassedOver(t *testing.T) {
	name := newRegistry(t).push("db", saying("", "pulled").Build(t))
	for what, setUp := range map[string]func(*testing.T){
		"dead socket": func(t *testing.T) {
			socket := filepath.Join(t.TempDir(), "s")
			must(0, os.WriteFile(socket, nil, 0o600))
			t.Setenv("DOCKER_HOST", "unix://"+socket)
		},
		"unsupported scheme": func(t *testing.T) { t.Setenv("DOCKER_HOST", "fd://") },
		"silent":             func(t *testing.T) { serveEngine(t, hang) },
		"silent export":      func(t *testing.T) { serveEngine(t, engineWith(name, hang)) },
		"refused export":     func(t *testing.T) { serveEngine(t, engineWith(name, http.NotFound)) },
		"broken export": func(t *testing.T) {
			serveEngine(t, engineWith(name, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "1") }))
		},
	} {
		t.Run(what, func(t *testing.T) {
			g := isolate(t)
			setUp(t)
			store := newStore(t, nil)
			store.SetEngineLimit(100 * time.Millisecond)
			g.Expect(said(store.Get(t.Context(), name, image.Source{}))).To(Equal("pulled"))
		})
	}
}

func TestASilentEngineIsWaitedForOnce(t *testing.T) {
	g := isolate(t)
	r := newRegistry(t)
	serveEngine(t, hang)
	store := newStore(t, nil)
	store.SetEngineLimit(time.Millisecond)
	_, err := store.Get(t.Context(), r.host+"/one", image.Source{})
	g.Expect(err).To(MatchError(ContainSubstring("local engine: no answer within 1ms")))

	serveEngine(t, func(http.ResponseWriter, *http.Request) { t.Error("the engine was asked again") })
	store.SetEngineLimit(time.Minute)
	_, err = store.Get(t.Context(), r.host+"/two", image.Source{})
	g.Expect(err).To(MatchError(ContainSubstring("local engine: no answer")))
}

func TestADamagedExportIsNotReplacedByAPull(t *testing.T) {
	isolate(t)
	name := newRegistry(t).push("db", saying("", "pulled").Build(t))
	serveEngine(t, engineWith(name, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("text ", 200)) }))
	_, err := get(t, name, image.Source{})
	golden(t, err, false)
}
