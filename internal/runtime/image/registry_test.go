package image_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/runtime/image"
	"github.com/seatrial/seatrial/internal/runtime/image/imagetest"
)

func TestAPulledImageIsLaterGotWithoutAskingTheRegistry(t *testing.T) {
	g := isolate(t)
	r := newRegistry(t)
	name := r.push("db:latest", forPlatforms(t, "vax", runtime.GOARCH))
	g.Expect(said(get(t, name, image.Source{}))).To(Equal(runtime.GOARCH))

	before := r.requests.String()
	serveEngine(t, engineWith("", nil))
	g.Expect(said(get(t, r.host+"/db", image.Source{}))).To(Equal(runtime.GOARCH))
	g.Expect(said(get(t, "registry.invalid/other", image.Source{Image: name}))).To(Equal(runtime.GOARCH))
	g.Expect(r.requests.String()).To(Equal(before))
}

func TestAnImageThatWasMissingIsGotOnceItIsPushedAndItsRegistryIsSparedMeanwhile(t *testing.T) {
	g := isolate(t)
	r, store := newRegistry(t), newStore(t, nil)
	ask := func() string { return said(store.Get(t.Context(), r.host+"/db:1", image.Source{})) }
	began := time.Now()
	for range 100 {
		g.Expect(ask()).To(ContainSubstring("not to be had"))
	}
	g.Expect(r.count("/manifests/1")).To(BeNumerically("<=", 1+time.Since(began).Seconds()))
	r.push("db:1", saying("", "pushed").Build(t))
	g.Eventually(ask, 20*time.Second).Should(Equal("pushed"))
}

func TestANameThatWasMappedToAnArchiveIsStillPulled(t *testing.T) {
	g := isolate(t)
	name := newRegistry(t).push("db", saying("", "pulled").Build(t))
	g.Expect(said(get(t, name, image.Source{Archive: imagetest.Archive(t, saying(name, "saved"))}))).To(Equal("saved"))
	g.Expect(said(get(t, name, image.Source{}))).To(Equal("pulled"))
}

func writeDockerConfig(text string) {
	must(0, os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte(text), 0o600))
}

func useHelper(t *testing.T, script string) {
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "docker-credential-mock"), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	writeDockerConfig(`{"credsStore": "mock"}`)
}

func TestCredentialsComeFromDockersConfig(t *testing.T) {
	r := newRegistry(t)
	name := r.push("db", saying("", "private").Build(t))
	r.replace("/", func(w http.ResponseWriter, request *http.Request) {
		if user, password, _ := request.BasicAuth(); user != "me" || password != "secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.real.ServeHTTP(w, request)
	})
	t.Run("file", func(t *testing.T) {
		g := isolate(t)
		writeDockerConfig(fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, r.host, base64.StdEncoding.EncodeToString([]byte("me:secret"))))
		g.Expect(said(get(t, name, image.Source{}))).To(Equal("private"))
	})
	t.Run("helper", func(t *testing.T) {
		g := isolate(t)
		useHelper(t, `echo '{"Username": "me", "Secret": "secret"}'`)
		g.Expect(said(get(t, name, image.Source{}))).To(Equal("private"))
	})
	for what, script := range map[string]string{"wrong": `echo '{"Username": "me", "Secret": "wrong"}'`, "broken helper": "echo locked; exit 1"} {
		t.Run(what, func(t *testing.T) {
			isolate(t)
			useHelper(t, script)
			_, err := get(t, name, image.Source{})
			golden(t, err, true)
		})
	}
}

func TestAHangingHelperDoesNotHoldUpAPublicImage(t *testing.T) {
	g := isolate(t)
	name := newRegistry(t).push("db", saying("", "public").Build(t))
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(0, syscall.Mkfifo(pipe, 0o600))
	useHelper(t, fmt.Sprintf("cat %q; exit 1", pipe))
	store := newStore(t, nil)
	store.SetCredentialsLimit(time.Millisecond)
	g.Expect(said(store.Get(t.Context(), name, image.Source{}))).To(Equal("public"))
	must(0, os.WriteFile(pipe, nil, 0))
}

func TestARegistrysFailureIsMissingUnlessItSendsDamage(t *testing.T) {
	built := saying("", "hello").Build(t)
	digest, blob := topLayer(built)
	for what, c := range map[string]struct {
		path    string
		answer  http.HandlerFunc
		missing bool
	}{
		"no layer":     {digest, http.NotFound, true},
		"server error": {"/manifests/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, true},
		"broken connection": {digest, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(len(blob)))
			_, _ = w.Write(blob[:len(blob)/2])
		}, true},
		"other layer":    {digest, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(gzipped(layer{}.Tar(t))) }, false},
		"other manifest": {"/manifests/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }, false},
	} {
		t.Run(what, func(t *testing.T) {
			g := isolate(t)
			r := newRegistry(t)
			name := r.push("db", built) + "@" + must(built.Digest()).String()
			r.replace(c.path, c.answer)
			_, err := get(t, name, image.Source{})
			golden(t, err, c.missing)
			g.Expect(inCache()).To(BeEmpty())
		})
	}
}

func TestARegistryThatIsDownOrSilentIsGivenUp(t *testing.T) {
	built := saying("", "hello").Build(t)
	for what, c := range map[string]struct {
		fail func(*mockRegistry)
		want string
	}{
		"down":           {(*mockRegistry).Close, "connection refused"},
		"silent":         {func(r *mockRegistry) { r.replace("/", hang) }, "no answer within 500ms"},
		"silent halfway": {func(r *mockRegistry) { r.holdBack(built) }, "no answer within 500ms"},
	} {
		t.Run(what, func(t *testing.T) {
			g := isolate(t)
			r := newRegistry(t)
			name := r.push("db", built)
			c.fail(r)
			store := newStore(t, nil)
			store.SetRegistryLimit(500 * time.Millisecond)
			_, err := store.Get(t.Context(), name, image.Source{})
			g.Expect(err).To(And(MatchError(image.ErrMissing), MatchError(ContainSubstring(c.want))))
			g.Expect(inCache()).To(BeEmpty())
		})
	}
}
