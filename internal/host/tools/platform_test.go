package tools_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/host/tools"
)

func TestTheAdviceForKubernetesIsWhatCanWorkOnThePlatform(t *testing.T) {
	const conda, mirror, build = "put micromamba on PATH", "set SEATRIAL_KUBERNETES_MIRROR", "put go on PATH"
	for name, c := range map[string]struct {
		hasConda     bool
		given, never []string
	}{
		"linux/amd64":             {false, []string{conda, mirror, build}, nil},
		"linux/amd64/with conda":  {true, []string{mirror}, []string{conda}},
		"linux/arm64":             {false, []string{mirror, "no Kubernetes for linux/arm64"}, []string{"micromamba"}},
		"darwin/arm64":            {false, []string{conda, "servers for Linux only"}, []string{mirror}},
		"darwin/amd64":            {false, []string{build, "no Kubernetes for darwin/amd64", "servers for Linux only"}, []string{"micromamba", mirror}},
		"darwin/amd64/with conda": {true, []string{build, "no Kubernetes for darwin/amd64"}, []string{conda, mirror}},
	} {
		t.Run(name, func(t *testing.T) {
			h, platform := newHost(t), strings.Split(name, "/")
			tools.SetPlatform(t, platform[0], platform[1])
			if platform[0] == "darwin" {
				t.Setenv("SEATRIAL_KUBERNETES_MIRROR", "")
				// Were a download tried, it would go no further than this port.
				t.Setenv("HTTPS_PROXY", h.site)
			}
			if c.hasConda {
				h.conda("conda", "1.34.3", "exit 1")
			}
			_, err := h.find(tools.APIServer, tools.Options{Kubernetes: "1.99"})
			for _, text := range c.given {
				h.Expect(err).To(MatchError(ContainSubstring(text)))
			}
			for _, text := range c.never {
				h.Expect(err).NotTo(MatchError(ContainSubstring(text)))
			}
		})
	}
}

func TestWhereCondaForgeHasNoKubernetesTheDownloadComesFirst(t *testing.T) {
	h := newHost(t)
	tools.SetPlatform(t, "linux", "arm64")
	calls := h.conda("conda", "1.34.3", "")
	var asked []string
	h.tamper = func(_ http.ResponseWriter, r *http.Request) bool {
		asked = append(asked, r.URL.Path)
		r.URL.Path = strings.Replace(r.URL.Path, "linux/arm64", "linux/amd64", 1)
		return false
	}
	h.Expect(h.find(tools.APIServer, tools.Options{})).To(BeARegularFile())
	h.Expect(asked).To(HaveEach(HavePrefix("/release/v1.34.3/bin/linux/arm64/")))
	h.Expect(calls()).To(BeEmpty())
}

func TestAMacIsNotAdvisedToRunMySQLInAContainer(t *testing.T) {
	h := newHost(t)
	tools.SetPlatform(t, "darwin", "arm64")
	h.Expect(h.find(tools.MySQLD, tools.Options{})).Error().To(MatchError(HaveSuffix("run `seatrial tools install`")))
}
