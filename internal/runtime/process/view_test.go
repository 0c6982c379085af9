package process

import (
	"testing"

	"github.com/seatrial/seatrial/internal/runtime/cri"
)

func TestOnlyPathsInVolumesAreTranslatedAndOnlyOnce(t *testing.T) {
	v, err := newView(t.TempDir(), []cri.Mount{{Path: "/data/", HostPath: "/data/host/a"}, {Path: "/data/logs", HostPath: "/host/b"}})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"/data":                       "/data/host/a",
		"--dir=/data/x":               "--dir=/data/host/a/x",
		"/data/logs/l:/data":          "/host/b/l:/data/host/a",
		`cat "/data/f" >/data/logs/g`: `cat "/data/host/a/f" >/host/b/g`,
		"/database /var/data data/x":  "/database /var/data data/x",
		"http://host/data/x":          "http://host/data/x",
	} {
		if got := v.translate(text); got != want || v.translate(got) != want {
			t.Errorf("%q gives %q and then %q, want %q", text, got, v.translate(got), want)
		}
	}
}
