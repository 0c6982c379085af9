package backup

import (
	"bytes"
	"encoding/pem"
	"errors"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	. "github.com/onsi/gomega"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

func eachStore(t *testing.T, test func(*WithT, store)) {
	t.Setenv("AWS_ACCESS_KEY_ID", "key")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	backend := s3mem.New()
	NewWithT(t).Expect(backend.CreateBucket("backups")).To(Succeed())
	server := httptest.NewTLSServer(gofakes3.New(backend).Server())
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})

	for name, spec := range map[string]v1.BackupStore{
		"claim": {ClaimName: "backups"},
		"s3":    {S3: &v1.S3Store{Endpoint: server.URL, Bucket: "backups", CABundle: string(authority)}},
	} {
		t.Run(name, func(t *testing.T) {
			g, volume := NewWithT(t), t.TempDir()
			neighbour, err := openStore(spec, volume, "shop/db-2")
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(neighbour.put(t.Context(), "its/own", strings.NewReader("data"))).To(Succeed())
			s, err := openStore(spec, volume, "shop/db")
			g.Expect(err).NotTo(HaveOccurred())
			test(g, s)
		})
	}
}

func TestADirectoryComesBackWholeOrWithAnError(t *testing.T) {
	files := fstest.MapFS{"ibdata1": {Data: bytes.Repeat([]byte("page"), 1<<16)}, "#clone/#view": {}, "app/notes.ibd": {Data: []byte("rows")}}
	eachStore(t, func(g *WithT, s store) {
		ctx, from, to := t.Context(), t.TempDir(), t.TempDir()
		g.Expect(os.CopyFS(from, files)).To(Succeed())
		g.Expect(upload(ctx, s, "one/a", from)).To(Succeed())
		g.Expect(download(ctx, s, "one/a", to)).To(Succeed())
		for name, file := range files {
			g.Expect(os.ReadFile(filepath.Join(to, name))).To(BeEquivalentTo(string(file.Data)), name)
		}

		stored, err := s.get(ctx, "one/a")
		g.Expect(err).NotTo(HaveOccurred())
		defer stored.Close()
		whole, err := io.ReadAll(stored)
		g.Expect(err).NotTo(HaveOccurred())
		flipped := bytes.Clone(whole)
		flipped[len(flipped)-1]++
		for _, damaged := range [][]byte{whole[:len(whole)/2], whole[:len(whole)-1], flipped} {
			g.Expect(s.put(ctx, "one/b", bytes.NewReader(damaged))).To(Succeed())
			g.Expect(download(ctx, s, "one/b", t.TempDir())).To(MatchError(HavePrefix("fetch one/b: ")))
		}
		g.Expect(download(ctx, s, "one/missing", t.TempDir())).To(MatchError(HavePrefix("fetch one/missing: ")))
	})
}

func TestAFileWhoseUploadFailsDoesNotAppear(t *testing.T) {
	eachStore(t, func(g *WithT, s store) {
		failing := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("the disk has failed")))
		g.Expect(s.put(t.Context(), "one/a", failing)).To(MatchError(ContainSubstring("the disk has failed")))
		g.Expect(s.list(t.Context())).NotTo(ContainElement("one/a"))
	})
}

func TestARestoreClearsOnlyAVolumeThatItHasBegunOn(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	data := filepath.Join(dir, "ibdata1")
	g.Expect(os.WriteFile(data, nil, 0o600)).To(Succeed())
	g.Expect(clearVolume(t.Context(), dir, "1")).To(MatchError(ErrHopeless))
	g.Expect(os.Remove(data)).To(Succeed())

	g.Expect(clearVolume(t.Context(), dir, "1")).To(Succeed())
	g.Expect(os.WriteFile(data, nil, 0o600)).To(Succeed())
	g.Expect(clearVolume(t.Context(), dir, "1")).To(Succeed())
	g.Expect(data).NotTo(BeAnExistingFile())
}
